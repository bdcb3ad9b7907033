/** How tables and columns get their names and types in Kafka. It uses no Kafka class, so the command line can too. */
@NullMarked
package io.rowtail.mapping;

import org.jspecify.annotations.NullMarked;
