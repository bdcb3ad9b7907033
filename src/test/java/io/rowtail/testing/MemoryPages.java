package io.rowtail.testing;

import io.rowtail.format.Bytes;
import io.rowtail.format.DatabaseHeader;
import io.rowtail.format.PageList;
import io.rowtail.format.PageSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** A database file's bytes, which a test may damage. */
public final class MemoryPages implements PageSource {
    public final byte[] bytes;
    public int reads;

    private final int pageSize;

    public MemoryPages(byte[] bytes, int pageSize) {
        this.bytes = bytes;
        this.pageSize = pageSize;
    }

    public static MemoryPages of(Path database) {
        try {
            byte[] bytes = Files.readAllBytes(database);
            return new MemoryPages(
                    bytes, bytes.length == 0 ? 4096 : DatabaseHeader.decodePageSize(Bytes.u16(bytes, 16)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public MemoryPages copy() {
        return new MemoryPages(bytes.clone(), pageSize);
    }

    /** The pages of this version that another does not have in the same way. */
    public PageList changedIn(MemoryPages other) {
        PageList changed = new PageList();
        for (int page = 1; page <= pageCount(); page++) {
            if (page > other.pageCount() || !Arrays.equals(page(page), other.page(page))) {
                changed.add(page);
            }
        }
        return changed;
    }

    @Override
    public String name() {
        return "test.db";
    }

    @Override
    public int pageSize() {
        return pageSize;
    }

    @Override
    public int pageCount() {
        return bytes.length / pageSize;
    }

    @Override
    public byte[] page(int number) {
        if (number < 1 || number > pageCount()) {
            throw new AssertionError("Page " + number + " of " + pageCount() + " was read.");
        }
        reads++;
        return Arrays.copyOfRange(bytes, (number - 1) * pageSize, number * pageSize);
    }
}
