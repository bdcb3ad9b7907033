/** Compares what the connector captures with the tables of Debezium's JDBC sink. Start at {@code Verification}. Internal. */
@NullMarked
package io.rowtail.connect.verify;

import org.jspecify.annotations.NullMarked;
