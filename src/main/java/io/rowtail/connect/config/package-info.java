/** The settings, their validation, and the databases, offsets and column types that they name. Internal. */
@NullMarked
package io.rowtail.connect.config;

import org.jspecify.annotations.NullMarked;
