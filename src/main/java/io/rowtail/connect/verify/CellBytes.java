package io.rowtail.connect.verify;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.rowtail.format.Bytes;
import io.rowtail.format.Value;
import io.rowtail.mapping.PlainType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A growing buffer of {@link Cells}, each as a tag and 64 bits: its content, or the length of the content that follows. Equal cells have equal bytes, and no others do. */
@SuppressWarnings("EnumOrdinal") // The bytes do not outlive the process.
final class CellBytes {
    static final Hasher64 HASHER = Hashing.komihash5_0();

    private static final byte NULL = 0;
    private static final byte WHOLE = 1;
    private static final byte REAL = 2;
    private static final byte TEXT = 3;
    private static final byte BYTES = 4;
    private static final byte INVALID_TEXT = 5;
    private static final byte DECIMAL = 6;
    /** Each kind of {@link Moment} has a tag from here on. */
    private static final byte MOMENT = 7;

    private static final int MAX_PLAIN_BYTES = 256;

    byte[] bytes = new byte[2 * MAX_PLAIN_BYTES];
    int size;
    /** Whether the next cells will be read again. If not, a hash stands for a long content. */
    boolean isKey = true;

    /** Takes a cell, or a value as SQLite stores it. */
    void add(@Nullable Object cell) {
        if (cell instanceof Long whole) {
            addWhole(whole);
        } else if (cell instanceof String text) {
            addContent(TEXT, text.getBytes(StandardCharsets.UTF_8));
        } else if (cell instanceof Double real) {
            add(REAL, Double.doubleToLongBits(real));
        } else if (cell instanceof Value.Int stored) {
            addWhole(stored.value());
        } else if (cell == null || cell instanceof Value.Null) {
            add(NULL, 0);
        } else if (cell instanceof Moment moment) {
            add((byte) (MOMENT + moment.kind().ordinal()), moment.micros());
        } else if (cell instanceof byte[] content) {
            addContent(BYTES, content);
        } else if (cell instanceof Value.InvalidText text) {
            addContent(INVALID_TEXT, text.bytes());
        } else if (cell instanceof Value stored) {
            add(stored instanceof Value.Real real ? (Object) real.value() : PlainType.unwrap(stored));
        } else {
            addContent(DECIMAL, cell.toString().getBytes(StandardCharsets.UTF_8));
        }
    }

    // These three spare the commonest cells an object.

    void addWhole(long whole) {
        add(WHOLE, whole);
    }

    void addNumber(double number) {
        boolean isWhole = Cells.isWhole(number);
        add(isWhole ? WHOLE : REAL, isWhole ? (long) number : Double.doubleToLongBits(number));
    }

    void addText(byte[] utf8, int offset, int length) {
        addContent(TEXT, utf8, offset, length);
    }

    private void add(byte tag, long content) {
        int at = extend(1 + Long.BYTES);
        bytes[at] = tag;
        Bytes.put64(bytes, at + 1, content);
    }

    private void addContent(byte tag, byte[] content) {
        addContent(tag, content, 0, content.length);
    }

    private void addContent(byte tag, byte[] content, int offset, int length) {
        add(tag, length);
        if (isKey || length <= MAX_PLAIN_BYTES) {
            int at = extend(length);
            System.arraycopy(content, offset, bytes, at, length);
        } else {
            addWhole(HASHER.hashBytesToLong(content, offset, length));
        }
    }

    /** Returns where the new bytes start. */
    int extend(int length) {
        if (size + length > bytes.length) {
            bytes = Arrays.copyOf(bytes, 2 * size + length);
        }
        size += length;
        return size - length;
    }

    /** The cells again. A value comes back as its cell, unless it is invalid text. */
    static List<@Nullable Object> read(byte[] cells) {
        List<@Nullable Object> read = new ArrayList<>();
        for (ByteBuffer in = ByteBuffer.wrap(cells); in.hasRemaining(); ) {
            byte tag = in.get();
            long content = in.getLong();
            read.add(
                    switch (tag) {
                        case NULL -> null;
                        case WHOLE -> (Object) content;
                        case REAL -> (Object) Double.longBitsToDouble(content);
                        case TEXT -> new String(take(in, content), StandardCharsets.UTF_8);
                        case BYTES -> take(in, content);
                        case INVALID_TEXT -> new Value.InvalidText(take(in, content));
                        case DECIMAL -> new BigDecimal(new String(take(in, content), StandardCharsets.UTF_8));
                        default -> new Moment(SinkColumn.Storage.values()[tag - MOMENT], content);
                    });
        }
        return read;
    }

    private static byte[] take(ByteBuffer in, long length) {
        byte[] content = new byte[(int) length];
        in.get(content);
        return content;
    }
}
