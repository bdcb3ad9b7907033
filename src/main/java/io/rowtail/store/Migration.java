package io.rowtail.store;

import io.rowtail.format.Bytes;
import io.rowtail.support.SharedFile;
import java.io.IOException;
import java.util.Properties;
import java.util.zip.CRC32C;

/**
 * Brings a store of format 1 to format 2. After a crash at any point, running it again finishes the work.
 *
 * <p>In format 1 the manifest also held the store's one cursor, and each page of the base was followed by its CRC-32C XOR its number. That file is set aside, and its pages
 * move to the new base from the last to the first. It is cut short as they do, so the two together take hardly more
 * of the disk than one.
 */
final class Migration {
    static final String OLD_BASE = "base.1";

    private static final int CHECKSUM_BYTES = 4;
    private static final int RUN_BYTES = 256 << 10;

    /** A step moves an eighth of the base, up to this much. */
    private static final int MAX_STEP_BYTES = 32 << 20;

    private Migration() {}

    /** Takes the manifest as it was read, and returns it as it is afterwards. */
    static Manifest run(Disk disk, Properties found) throws IOException {
        Manifest manifest = Manifest.parse(found);
        Commit base = manifest.base();
        if (PropertiesFile.format(found) < PropertiesFile.FORMAT) {
            CursorFile cursor = CursorFile.parse(found);
            cursor.with(Math.max(manifest.foldingTo(), base == null ? 0 : base.number()), null, cursor.labels())
                    .write(disk);
            if (!disk.list().contains(OLD_BASE) && disk.list().contains(BaseCopy.NAME)) {
                disk.rename(BaseCopy.NAME, OLD_BASE);
                disk.syncDirectory();
            }
            manifest = Manifest.withNewSeed(manifest.database()).withBase(base, manifest.foldingTo());
            manifest.write(disk);
        }
        if (base != null && disk.list().contains(OLD_BASE)) {
            try (SharedFile old = disk.open(OLD_BASE);
                    BaseCopy copy = new BaseCopy(disk, manifest.seed(), null)) {
                disk.syncDirectory();
                moveBase(disk, old, copy, base.pageSize());
            }
            disk.delete(OLD_BASE);
        }
        return manifest;
    }

    private static void moveBase(Disk disk, SharedFile old, BaseCopy base, int pageSize) throws IOException {
        int slot = pageSize + CHECKSUM_BYTES;
        int left = (int) (old.size() / slot);
        int step = Math.min(left / 8 + 1, MAX_STEP_BYTES / pageSize);
        int run = RUN_BYTES / pageSize;
        while (left > 0) {
            if (disk.freeBytes() < 2L * step * slot) {
                throw new NoRoomException(
                        "upgrading it needs %d MiB of free disk".formatted(((2L * step * slot) >> 20) + 1), false);
            }
            int kept = Math.max(0, left - step);
            for (int first = kept + 1; first <= left; first += run) {
                copyPages(old, base, first, Math.min(run, left - first + 1), pageSize);
            }
            base.sync();
            old.resize((long) kept * slot);
            old.sync();
            left = kept;
        }
    }

    /** A page that fails its checksum gets a wrong hash. It is damaged, or torn by a fold that is about to mend it. */
    private static void copyPages(SharedFile old, BaseCopy base, int first, int count, int pageSize)
            throws IOException {
        int slot = pageSize + CHECKSUM_BYTES;
        byte[] bytes = new byte[count * slot];
        old.read((first - 1L) * slot, bytes, 0, bytes.length);
        long[] hashes = new long[count];
        for (int i = 0; i < count; i++) {
            int at = i * slot;
            CRC32C crc = new CRC32C();
            crc.update(bytes, at, pageSize);
            boolean isSound = Bytes.i32(bytes, at + pageSize) == ((int) crc.getValue() ^ (first + i))
                    || Bytes.isZero(bytes, at, slot);
            hashes[i] = base.hash(bytes, at, pageSize) ^ (isSound ? 0 : -1);
            System.arraycopy(bytes, at, bytes, i * pageSize, pageSize);
        }
        base.write(first, pageSize, bytes, hashes);
    }
}
