/** {@code ChangeStream}, which each way of capturing implements and each front end reads, and its options. Internal. */
@NullMarked
package io.rowtail.capture.stream;

import org.jspecify.annotations.NullMarked;
