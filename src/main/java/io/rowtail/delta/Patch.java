package io.rowtail.delta;

import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * A value as Rowtail sends it in place of the whole.
 *
 * @param delta see {@link FossilDelta}
 * @param crc32c of the result, unsigned; it catches the wrong bases that the delta's own checksum lets through
 */
@SuppressWarnings("ArrayRecordComponent") // The bytes are handed over, and patches are never compared.
public record Patch(byte[] delta, long crc32c) {
    /** Empty unless the patch is smaller than the target. */
    public static Optional<Patch> between(byte[] base, byte[] target) {
        byte[] delta = FossilDelta.create(base, target);
        return delta.length + Integer.BYTES < target.length
                ? Optional.of(new Patch(delta, crc32c(target)))
                : Optional.empty();
    }

    /**
     * The target.
     *
     * @throws DeltaException if the patch is damaged or the base is the wrong one
     */
    public byte[] apply(byte[] base) {
        byte[] target = FossilDelta.apply(base, delta);
        if (crc32c(target) != crc32c) {
            throw new DeltaException("its result fails the CRC");
        }
        return target;
    }

    private static long crc32c(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes);
        return crc.getValue();
    }
}
