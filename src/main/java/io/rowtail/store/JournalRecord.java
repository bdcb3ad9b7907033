package io.rowtail.store;

import io.rowtail.format.Bytes;
import io.rowtail.format.DatabaseHeader;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A record of the journal, in place in a buffer. All numbers are big-endian.
 *
 * <pre>
 *  0  u32  CRC-32C of all that follows, XOR the low half of the record's address
 *  4  u32  length of the payload
 *  8  u32  page number, or 0 if the payload is a {@link Commit}
 * 12  u64  0 if the payload is the whole page; else the address of the record that this {@link PageDelta} changes,
 *          where any address that has been folded stands for the base
 * 20       payload
 * </pre>
 */
@SuppressWarnings("ArrayRecordComponent") // A view of the buffer; never compared.
record JournalRecord(byte[] buffer, int offset) {
    static final int HEADER_BYTES = 20;
    static final int COMMIT_BYTES = HEADER_BYTES + Commit.BYTES;

    private static final int LENGTH = 4;
    private static final int PAGE = 8;
    private static final int PREVIOUS = 12;

    /** Fills in the header before a payload that is in place, and returns the record's size. */
    static int seal(byte[] buffer, int offset, long address, int page, long previous, int length) {
        Bytes.put32(buffer, offset + LENGTH, length);
        Bytes.put32(buffer, offset + PAGE, page);
        Bytes.put64(buffer, offset + PREVIOUS, previous);
        Bytes.put32(buffer, offset, checksum(buffer, offset, length, address));
        return HEADER_BYTES + length;
    }

    /** The record at the offset, or null if it is damaged or does not end by {@code limit}. */
    static @Nullable JournalRecord parse(byte[] buffer, int offset, int limit, long address) {
        if (limit - offset < HEADER_BYTES) {
            return null;
        }
        JournalRecord record = new JournalRecord(buffer, offset);
        int length = record.length();
        boolean intact = length >= 0
                && length <= limit - offset - HEADER_BYTES
                && Bytes.i32(buffer, offset) == checksum(buffer, offset, length, address);
        return intact && record.isPlausible(address) ? record : null;
    }

    private boolean isPlausible(long address) {
        if (page() != 0) {
            return page() > 0 && previous() >= 0 && previous() < address;
        }
        Commit commit = length() == Commit.BYTES ? commit() : null;
        return commit != null
                && commit.end() == address + size()
                && commit.pageCount() >= 0
                && DatabaseHeader.isPageSize(commit.pageSize());
    }

    private static int checksum(byte[] buffer, int offset, int length, long address) {
        CRC32C crc = new CRC32C();
        crc.update(buffer, offset + LENGTH, HEADER_BYTES - LENGTH + length);
        return (int) (crc.getValue() ^ address);
    }

    int page() {
        return Bytes.i32(buffer, offset + PAGE);
    }

    long previous() {
        return Bytes.i64(buffer, offset + PREVIOUS);
    }

    int payload() {
        return offset + HEADER_BYTES;
    }

    byte[] copyPayload() {
        return Arrays.copyOfRange(buffer, payload(), offset + size());
    }

    int length() {
        return Bytes.i32(buffer, offset + LENGTH);
    }

    int size() {
        return HEADER_BYTES + length();
    }

    Commit commit() {
        return Commit.read(ByteBuffer.wrap(buffer, payload(), Commit.BYTES));
    }
}
