package io.rowtail.connect.verify;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.rowtail.format.Value;
import io.rowtail.mapping.PlainType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes {@link Cells} as bytes, each as a tag and its content. Equal cells have equal bytes, and no others do. */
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

    private CellBytes() {}

    /**
     * Takes a cell, or a value as SQLite stores it.
     *
     * @param isKey whether it will be read again. If not, a hash stands for a long content
     */
    static void write(@Nullable Object cell, boolean isKey, ByteBuffer out) {
        if (cell instanceof Long whole) {
            out.put(WHOLE).putLong(whole);
        } else if (cell instanceof String text) {
            writeContent(text.getBytes(StandardCharsets.UTF_8), isKey, out.put(TEXT));
        } else if (cell instanceof Double real) {
            out.put(REAL).putLong(Double.doubleToLongBits(real));
        } else if (cell == null || cell instanceof Value.Null) {
            out.put(NULL);
        } else if (cell instanceof Moment moment) {
            out.put((byte) (MOMENT + moment.kind().ordinal())).putLong(moment.micros());
        } else if (cell instanceof byte[] bytes) {
            writeContent(bytes, isKey, out.put(BYTES));
        } else if (cell instanceof Value.InvalidText text) {
            writeContent(text.bytes(), isKey, out.put(INVALID_TEXT));
        } else if (cell instanceof Value stored) {
            write(stored instanceof Value.Real real ? (Object) real.value() : PlainType.unwrap(stored), isKey, out);
        } else {
            writeContent(cell.toString().getBytes(StandardCharsets.UTF_8), isKey, out.put(DECIMAL));
        }
    }

    private static void writeContent(byte[] content, boolean isKey, ByteBuffer out) {
        out.putInt(content.length);
        if (isKey || content.length <= MAX_PLAIN_BYTES) {
            out.put(content);
        } else {
            out.putLong(HASHER.hashBytesToLong(content));
        }
    }

    /** The cells again. A value comes back as its cell, unless it is invalid text. */
    static List<@Nullable Object> read(byte[] cells) {
        List<@Nullable Object> read = new ArrayList<>();
        for (ByteBuffer in = ByteBuffer.wrap(cells); in.hasRemaining(); ) {
            byte tag = in.get();
            read.add(
                    switch (tag) {
                        case NULL -> null;
                        case WHOLE -> (Object) in.getLong();
                        case REAL -> (Object) in.getDouble();
                        case TEXT -> new String(content(in), StandardCharsets.UTF_8);
                        case BYTES -> content(in);
                        case INVALID_TEXT -> new Value.InvalidText(content(in));
                        case DECIMAL -> new BigDecimal(new String(content(in), StandardCharsets.UTF_8));
                        default -> new Moment(Moment.Kind.values()[tag - MOMENT], in.getLong());
                    });
        }
        return read;
    }

    private static byte[] content(ByteBuffer in) {
        byte[] content = new byte[in.getInt()];
        in.get(content);
        return content;
    }
}
