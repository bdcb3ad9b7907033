package io.rowtail.connect.task;

import com.sun.management.UnixOperatingSystemMXBean;
import io.rowtail.RowtailException;
import java.lang.management.ManagementFactory;
import java.util.Optional;

/**
 * The file descriptors that are free at one moment. Databases stop being opened before the last are gone, since the
 * worker needs some for its sockets and the open databases for their journals.
 */
final class FreeDescriptors {
    private static final int PER_DATABASE = 10;
    private static final int RESERVE = 128;

    private long limit = Long.MAX_VALUE;
    private long used;

    /** @param opening how many databases are about to take theirs */
    FreeDescriptors(long opening) {
        if (ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix) {
            limit = unix.getMaxFileDescriptorCount();
            used = unix.getOpenFileDescriptorCount() + opening * PER_DATABASE;
        }
    }

    /** Sets aside what one database needs, or gives the reason why not. */
    Optional<RowtailException> take() {
        if (limit >= 0 && used + PER_DATABASE + RESERVE > limit) {
            return Optional.of(
                    new RowtailException(("The worker is close to its limit of %d open files, and each database "
                                    + "needs %d. Raise the limit (ulimit -n, or LimitNOFILE under systemd), or spread the "
                                    + "databases over more workers.")
                            .formatted(limit, PER_DATABASE)));
        }
        used += PER_DATABASE;
        return Optional.empty();
    }
}
