package io.rowtail.threephase.changeset;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.delta.Patch;
import io.rowtail.format.Value;
import io.rowtail.schema.JdbcValues;
import io.rowtail.schema.Layout;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * One value in a changeset file, written against the value that it replaces. With none, that is NULL.
 *
 * <pre>
 * cell  = "="                          unchanged
 *       | class bytes                  whole
 *       | "~" class bytes u32          a {@link Patch} to the old value's bytes, and its CRC
 * class = "n" | "i" | "r" | "t" | "b" | "x"     NULL, i64, f64, UTF-8, blob, text that is not Unicode
 * bytes = u32 length, then that many
 * </pre>
 */
@SuppressWarnings("ArrayRecordComponent") // Cells are never compared.
record ChangesetValue(int storageClass, byte[] bytes) {
    private static final int UNCHANGED = '=';
    private static final int PATCHED = '~';

    static void write(DataOutputStream out, Value old, Value value) throws IOException {
        if (value.equals(old)) {
            out.write(UNCHANGED);
            return;
        }
        ChangesetValue cell = of(value);
        Optional<Patch> patch = old.equals(Value.NULL) ? Optional.empty() : Patch.between(of(old).bytes, cell.bytes);
        if (patch.isPresent()) {
            out.write(PATCHED);
        }
        out.write(cell.storageClass);
        writeBytes(out, patch.map(Patch::delta).orElse(cell.bytes));
        if (patch.isPresent()) {
            out.writeInt((int) patch.get().crc32c());
        }
    }

    static Value read(DataInputStream in, Value old) throws IOException {
        int tag = in.readUnsignedByte();
        if (tag == UNCHANGED) {
            return old;
        }
        if (tag != PATCHED) {
            return new ChangesetValue(tag, readBytes(in)).value();
        }
        int storageClass = in.readUnsignedByte();
        Patch patch = new Patch(readBytes(in), Integer.toUnsignedLong(in.readInt()));
        return new ChangesetValue(storageClass, patch.apply(of(old).bytes)).value();
    }

    /** A CRC-32C of the values as whole cells, by which a replica knows that it has the row that the source had. */
    static int fingerprint(List<Value> values) {
        CRC32C crc = new CRC32C();
        for (Value value : values) {
            ChangesetValue cell = of(value);
            crc.update(ByteBuffer.allocate(5)
                    .put((byte) cell.storageClass)
                    .putInt(cell.bytes.length)
                    .flip());
            crc.update(cell.bytes);
        }
        return (int) crc.getValue();
    }

    static void writeBytes(DataOutputStream out, byte[] bytes) throws IOException {
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    static byte[] readBytes(DataInputStream in) throws IOException {
        int length = in.readInt();
        if (length > Layout.MAX_ROW_BYTES) {
            throw JdbcValues.tooLarge("a value of %d bytes in a changeset".formatted(length));
        }
        byte[] bytes = in.readNBytes(Math.max(0, length));
        if (bytes.length != length) {
            throw new IOException("a value runs past the end of the file");
        }
        return bytes;
    }

    private static ChangesetValue of(Value value) {
        if (value instanceof Value.Int integer) {
            return new ChangesetValue(
                    'i',
                    ByteBuffer.allocate(Long.BYTES).putLong(integer.value()).array());
        }
        if (value instanceof Value.Real real) {
            return new ChangesetValue(
                    'r',
                    ByteBuffer.allocate(Double.BYTES).putDouble(real.value()).array());
        }
        if (value instanceof Value.Text text) {
            return new ChangesetValue('t', text.value().getBytes(UTF_8));
        }
        if (value instanceof Value.InvalidText text) {
            return new ChangesetValue('x', text.bytes());
        }
        return value instanceof Value.Blob blob
                ? new ChangesetValue('b', blob.bytes())
                : new ChangesetValue('n', new byte[0]);
    }

    private Value value() throws IOException {
        return switch (storageClass) {
            case 'n' -> Value.NULL;
            case 'i' -> new Value.Int(number().getLong());
            case 'r' -> new Value.Real(number().getDouble());
            case 't' -> new Value.Text(new String(bytes, UTF_8));
            case 'x' -> new Value.InvalidText(bytes);
            case 'b' -> new Value.Blob(bytes);
            default -> throw new IOException("a value has the unknown class " + storageClass);
        };
    }

    private ByteBuffer number() throws IOException {
        if (bytes.length != Long.BYTES) {
            throw new IOException("a number has %d bytes".formatted(bytes.length));
        }
        return ByteBuffer.wrap(bytes);
    }
}
