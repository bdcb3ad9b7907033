/** What has been settled with one consumer, and the file that keeps it. Internal. */
@NullMarked
package io.rowtail.contract;

import org.jspecify.annotations.NullMarked;
