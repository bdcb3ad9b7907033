package io.rowtail.diff;

import io.rowtail.format.Value;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A change whose texts and blobs wait on disk, in the order of its values. */
public final class ParkedChange implements Closeable {
    private static final byte[] NOTHING = {};

    /** Encoding a whole text at once would take three times its size. */
    private static final int PIECE_CHARS = 16 << 10;

    private interface Exchange<T> {
        T apply(T content) throws IOException;
    }

    private final RandomAccessFile file;
    private final SpillSpace space;
    private final RowChange outline;

    public ParkedChange(RowChange change, SpillSpace space) throws IOException {
        this.space = space;
        file = space.create();
        try {
            outline = exchange(change, this::writeText, this::writeBytes);
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /** The change with each of its texts and blobs empty. */
    public RowChange outline() {
        return outline;
    }

    public RowChange restore() throws IOException {
        file.seek(0);
        return exchange(outline, empty -> readText(), empty -> readBytes());
    }

    /** In pieces, and then an empty one. */
    private String writeText(String text) throws IOException {
        space.checkRoom(3L * text.length());
        for (int at = 0; at < text.length(); at += PIECE_CHARS) {
            file.writeUTF(text.substring(at, Math.min(text.length(), at + PIECE_CHARS)));
        }
        file.writeUTF("");
        return "";
    }

    private String readText() throws IOException {
        List<String> pieces = new ArrayList<>();
        for (String piece = file.readUTF(); !piece.isEmpty(); piece = file.readUTF()) {
            pieces.add(piece);
        }
        return String.join("", pieces);
    }

    private byte[] writeBytes(byte[] content) throws IOException {
        space.checkRoom(content.length);
        file.writeInt(content.length);
        file.write(content);
        return NOTHING;
    }

    private byte[] readBytes() throws IOException {
        byte[] content = new byte[file.readInt()];
        file.readFully(content);
        return content;
    }

    private static RowChange exchange(RowChange change, Exchange<String> texts, Exchange<byte[]> contents)
            throws IOException {
        return new RowChange(
                exchange(change.before(), texts, contents),
                exchange(change.after(), texts, contents),
                exchange(change.counterpart(), texts, contents));
    }

    private static @Nullable Row exchange(@Nullable Row row, Exchange<String> texts, Exchange<byte[]> contents)
            throws IOException {
        if (row == null) {
            return null;
        }
        List<Value> values = new ArrayList<>();
        for (Value value : row.values()) {
            if (value instanceof Value.Text text) {
                values.add(new Value.Text(texts.apply(text.value())));
            } else if (value instanceof Value.InvalidText text) {
                values.add(new Value.InvalidText(contents.apply(text.bytes())));
            } else {
                values.add(value instanceof Value.Blob blob ? new Value.Blob(contents.apply(blob.bytes())) : value);
            }
        }
        return new Row(row.table(), row.rowid(), values);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
