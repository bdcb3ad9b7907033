Signature: 8a477f597d28d172789f06886806bc55
# A Rowtail store: a copy of a database, and the changes that are still to be delivered.
