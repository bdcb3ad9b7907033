/**
 * The types of columns, and how stored values convert to them. It uses no Kafka class, so the command line can too.
 * Internal.
 */
@NullMarked
package io.rowtail.mapping;

import org.jspecify.annotations.NullMarked;
