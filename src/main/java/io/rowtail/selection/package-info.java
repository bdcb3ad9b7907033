/**
 * Which tables and columns are sent, under which keys and masks, from settings in Debezium's form. It needs no Kafka,
 * so every front end can use it. Internal.
 */
@NullMarked
package io.rowtail.selection;

import org.jspecify.annotations.NullMarked;
