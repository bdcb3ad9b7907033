/** {@code ChangeStream}, which each way of capturing implements and each front end reads, its options, and what keeps it open. Internal. */
@NullMarked
package io.rowtail.capture.stream;

import org.jspecify.annotations.NullMarked;
