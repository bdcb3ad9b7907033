/** The JMX beans, and the progress lines in the log. Internal. */
@NullMarked
package io.rowtail.connect.metrics;

import org.jspecify.annotations.NullMarked;
