package io.rowtail.cli.replicate;

import java.nio.file.Path;
import java.util.List;

/** Where {@code replicate} gets databases from: this host, or an agent. Thread-safe. */
interface ReplicaSource {
    /** The names of the databases, as they are now. */
    List<String> databases();

    /** What to call a database in a message. */
    String describe(String database);

    /** Refuses a misspelt pattern of the hiding, against some databases taken together. */
    void checkSelection(List<String> databases);

    /** Opens a replica, or begins a new one.  */
    ReplicaFeed open(String database, Path replica);
}
