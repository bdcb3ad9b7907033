package io.rowtail.diff;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.format.Value;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A change whose texts and blobs wait on disk, in the order of its values, each as its length and its bytes. */
public final class ParkedChange implements Closeable {
    private static final byte[] NOTHING = {};

    private interface Exchange {
        byte[] apply(byte[] content) throws IOException;
    }

    private final RandomAccessFile file;
    private final RowChange outline;

    public ParkedChange(RowChange change, SpillSpace space) throws IOException {
        file = space.create();
        try {
            outline = exchange(change, content -> {
                space.checkRoom(content.length);
                file.writeInt(content.length);
                file.write(content);
                return NOTHING;
            });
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
        return exchange(outline, empty -> {
            byte[] content = new byte[file.readInt()];
            file.readFully(content);
            return content;
        });
    }

    private static RowChange exchange(RowChange change, Exchange contents) throws IOException {
        return new RowChange(
                exchange(change.before(), contents),
                exchange(change.after(), contents),
                exchange(change.counterpart(), contents));
    }

    private static @Nullable Row exchange(@Nullable Row row, Exchange contents) throws IOException {
        if (row == null) {
            return null;
        }
        List<Value> values = new ArrayList<>();
        for (Value value : row.values()) {
            if (value instanceof Value.Text text) {
                values.add(new Value.Text(new String(contents.apply(text.value().getBytes(UTF_8)), UTF_8)));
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
