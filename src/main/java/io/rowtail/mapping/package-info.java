/**
 * How tables, columns and stores get their names and types. It uses no Kafka class, so the command line can too.
 * Internal.
 */
@NullMarked
package io.rowtail.mapping;

import org.jspecify.annotations.NullMarked;
