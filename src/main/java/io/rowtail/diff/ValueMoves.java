package io.rowtail.diff;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.rowtail.format.Image;
import io.rowtail.format.Value;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.ColumnName;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Finds the columns into which one commit writes values that some other columns had before it. Text and blobs count in
 * any row. Numbers are often equal by chance, so they count only within their own row.
 *
 * <p>Digests of the old and the written values are sorted together, on disk if they are many.
 */
public final class ValueMoves {
    private static final int ENTRY_BYTES = 2 * Long.BYTES + Integer.BYTES;

    private final Differ differ;
    private final Sorter digests;
    /** By number, the sources first, so that they sort ahead of the columns that are given their values. */
    private final List<ColumnName> columns;

    private final Map<ColumnName, Integer> numbers = new HashMap<>();
    private final Map<ColumnName, Set<ColumnName>> moves = new HashMap<>();
    private final Set<ColumnName> holders = new HashSet<>();
    private @Nullable UUID digest;

    public ValueMoves(List<ColumnName> sources, Differ differ) {
        this.differ = differ;
        digests = new Sorter(differ.spill);
        columns = new ArrayList<>(sources);
        sources.forEach(source -> moves.put(source, new HashSet<>()));
    }

    /**
     * Searches the commit to which the differ has just moved.
     *
     * @param rest is done last
     * @param found gets each source with the columns that were given its values
     */
    public Step search(Image old, Catalog was, Step rest, Consumer<Map<ColumnName, Set<ColumnName>>> found) {
        Steps steps = new Steps();
        for (int i = 0; i < moves.size(); i++) {
            int number = i;
            ColumnName source = columns.get(i);
            steps.add(new TableScan(old, was.find(source.table()).orElseThrow(), 0, (change, section, index) -> {
                Row row = ((RowChange) change).row();
                add(row, row.get(source.column()), number);
            }));
        }
        if (!moves.isEmpty()) {
            steps.add(differ.preview((change, section, index) -> addWritten((RowChange) change)));
        }
        steps.add(new Matching());
        steps.then(() -> found.accept(moves));
        steps.add(rest);
        return steps;
    }

    private void addWritten(RowChange change) {
        Row before = change.before();
        Row after = change.after();
        for (int i = 0; after != null && i < after.values().size(); i++) {
            ColumnName name =
                    ColumnName.of(after.table(), after.table().columns().get(i));
            Value value = after.values().get(i);
            int former = before == null ? -1 : before.table().indexOf(name.column());
            if (former < 0 || !requireNonNull(before).values().get(former).equals(value)) {
                if (numbers.putIfAbsent(name, columns.size()) == null) {
                    columns.add(name);
                }
                add(after, value, requireNonNull(numbers.get(name)));
            }
        }
    }

    private void add(Row row, Value value, int column) {
        byte[] content = content(value);
        if (content.length == 0) {
            return;
        }
        UUID anywhere = UUID.nameUUIDFromBytes(content);
        if (!(value instanceof Value.Int || value instanceof Value.Real)) {
            add(anywhere, column);
        }
        StringBuilder inRow = new StringBuilder(row.table().name()).append(anywhere);
        row.table().key().forEach(key -> inRow.append(UUID.nameUUIDFromBytes(content(row.get(key.name())))));
        inRow.append(row.table().key().isEmpty() ? row.rowid() : "");
        add(UUID.nameUUIDFromBytes(inRow.toString().getBytes(UTF_8)), column);
    }

    private void add(UUID value, int column) {
        digests.add(ByteBuffer.allocate(ENTRY_BYTES)
                .putLong(value.getMostSignificantBits())
                .putLong(value.getLeastSignificantBits())
                .putInt(column)
                .array());
    }

    /** The same whichever affinity the column has that holds the value. Nothing for NULL. */
    private static byte[] content(Value value) {
        return requireNonNullElse(Value.bytes(Value.loosely(value), UTF_8), new byte[0]);
    }

    private final class Matching implements Step {
        @Override
        public boolean advance() {
            byte[] bytes = digests.next();
            if (bytes == null) {
                return false;
            }
            ByteBuffer entry = ByteBuffer.wrap(bytes);
            UUID value = new UUID(entry.getLong(), entry.getLong());
            int number = entry.getInt();
            if (!value.equals(digest)) {
                digest = value;
                holders.clear();
            }
            if (number < moves.size()) {
                holders.add(columns.get(number));
            } else {
                holders.forEach(source -> requireNonNull(moves.get(source)).add(columns.get(number)));
            }
            return true;
        }

        @Override
        public void close() {
            digests.close();
        }
    }
}
