package io.rowtail.connect.verify;

import com.dynatrace.hash4j.hashing.HashStream64;
import io.rowtail.RowtailException;
import io.rowtail.capture.Event;
import io.rowtail.capture.engine.Engine;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.connect.record.RowPreview;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.diff.SpillSpace;
import io.rowtail.format.Value;
import io.rowtail.schema.Table;
import io.rowtail.support.Names;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ObjLongConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Compares one table of one database with its rows in the sink, as often as it is asked to. */
final class TableCheck implements AutoCloseable {
    private static final int FETCH_BYTES = 4 << 20;
    private static final int BYTES_PER_CELL = 48;

    final Table table;
    final String topic;
    final List<String> sinkName;
    /** From the latest comparison. */
    Differences found = new Differences();

    private final NamedDatabase database;
    private final RowPreview preview;
    private final SinkDatabase sink;
    private final RowVersions history;
    private final HashStream64 hasher = RowVersions.HASHER.hashStream();
    private RowPreview.@Nullable Shape shape;
    private List<ComparedField> fields = List.of();
    private List<SinkColumn> sinkColumns = List.of();
    private long settledUpTo;
    private BitSet suspects = new BitSet();

    TableCheck(Table table, NamedDatabase database, ConnectorConfig config, RowPreview preview, SinkDatabase sink) {
        this.table = table;
        this.database = database;
        this.preview = preview;
        this.sink = sink;
        topic = config.topic(database.topicPrefix(), table.name());
        sinkName = sink.settings.tableName(config, database, table.name());
        Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
        history = new RowVersions(
                new SpillSpace(temporary, config.getLong(Settings.DISK_RESERVE_BYTES), Engine.SHARED.sortBudget()));
    }

    /** Takes in a row of the snapshot, or a later change. */
    @SuppressWarnings("ReferenceEquality") // The rows of one mapping share their shape.
    void add(Event event, RowChange change) {
        Row row = change.row();
        RowPreview.Sent sent = preview.of(event, row);
        if (sent.shape() != shape) {
            reshape(sent.shape());
        }
        @Nullable Object[] cells = new Object[fields.size()];
        for (int i = 0; i < cells.length; i++) {
            cells[i] = fields.get(i).sent(sent.values().get(i));
        }
        List<Value> stored = new ArrayList<>(sent.shape().key().size());
        for (int i : sent.shape().key()) {
            stored.add(
                    i < row.values().size()
                            ? row.values().get(i)
                            : new Value.Int(row.rowid().orElseThrow()));
        }
        List<Value> key = key(cells);
        byte[] text = KeyText.of(key);
        history.add(
                text,
                stored.equals(key) ? text : KeyText.of(stored),
                change.after() == null ? RowVersions.ABSENT : hash(cells),
                event.inSnapshot());
    }

    private void reshape(RowPreview.Shape next) {
        if (history.rows() + history.changes() == 0) {
            fields = next.fields().stream()
                    .map(field -> new ComparedField(field, sink.settings))
                    .toList();
        } else if (!next.equals(shape)) {
            throw new RowtailException(
                    "The types of table %s changed during the check. Run it again.".formatted(table.name()));
        }
        shape = next;
    }

    private RowPreview.Shape shape() {
        if (shape == null) {
            reshape(preview.ofEmpty(table));
        }
        return Objects.requireNonNull(shape);
    }

    private List<Value> key(@Nullable Object[] cells) {
        List<Value> key = new ArrayList<>(shape().key().size());
        for (int i : shape().key()) {
            key.add(Cells.value(cells[i]));
        }
        return key;
    }

    private long hash(@Nullable Object[] cells) {
        hasher.reset();
        for (Object cell : cells) {
            Cells.hash(cell, hasher);
        }
        long hash = hasher.getAsLong();
        return hash == RowVersions.ABSENT ? 1 : hash;
    }

    /** From the next comparison on, the sink is expected to have all that the source has now. */
    void expectAll() {
        settledUpTo = history.changes();
        suspects = found.suspects;
    }

    /**
     * @param catchUp adds the changes that the source has had until now
     * @param progress is told of each row of the sink
     */
    void compare(Runnable catchUp, Runnable progress) {
        shape();
        sinkColumns = sink.columns(sinkName);
        Differences differences = new Differences();
        history.compare(
                rows -> {
                    if (!sinkColumns.isEmpty()) {
                        scan(rows, progress);
                    }
                    catchUp.run();
                },
                row -> differences.add(row, settledUpTo, suspects));
        found = differences;
    }

    /** A column that the sink lacks counts as NULL. */
    private void scan(ObjLongConsumer<byte[]> rows, Runnable progress) {
        List<SinkColumn> columns = new ArrayList<>();
        int[] slots = new int[fields.size()];
        long rowBytes = 0;
        for (int i = 0; i < fields.size(); i++) {
            Optional<SinkColumn> column = readable(i);
            slots[columns.size()] = i;
            column.ifPresent(columns::add);
            rowBytes += BYTES_PER_CELL + 3L * fields.get(i).range.length();
        }
        @Nullable Object[] cells = new Object[fields.size()];
        sink.scan(sinkName, columns, tenant(), (int) Math.max(1, FETCH_BYTES / rowBytes), row -> {
            for (int i = 0; i < columns.size(); i++) {
                cells[slots[i]] = fields.get(slots[i]).common(columns.get(i).read(row, i + 1));
            }
            rows.accept(KeyText.of(key(cells)), hash(cells));
            progress.run();
        });
    }

    private Optional<SinkColumn> readable(int slot) {
        ComparedField field = fields.get(slot);
        Optional<SinkColumn> column = column(field.column);
        if (column.isEmpty() && shape().key().contains(slot)) {
            throw new RowtailException("The sink's table %s lacks the key column %s. Drop the table, and repair it."
                    .formatted(sink.quote(sinkName), field.column));
        }
        SinkColumn.Storage storage = column.map(SinkColumn::storage).orElse(null);
        if (storage == SinkColumn.Storage.UNKNOWN
                || (storage == SinkColumn.Storage.JSONB && field.kind != FieldKind.JSON)) {
            throw new RowtailException("Cannot account for the type %s of column %s in the sink's table %s."
                    .formatted(column.orElseThrow().type(), field.column, sink.quote(sinkName)));
        }
        return column;
    }

    private Optional<SinkColumn> column(String name) {
        return sinkColumns.stream()
                .filter(column -> sink.settings.dialect.isSameColumn(column.name(), name))
                .findFirst();
    }

    @Nullable
    String tenant() {
        return database.tagged() ? database.name() : null;
    }

    /** As SQLite names them. */
    List<String> keyColumns() {
        return shape().key().stream()
                .map(i -> i < table.columns().size() ? table.columns().get(i).name() : Names.ROWID)
                .toList();
    }

    /** A key that SQLite could store, and that the connector would send as this stray's. */
    Optional<byte[]> storedKey(byte[] stray) {
        List<Integer> slots = shape().key();
        return KeyText.spellings(stray, slots.size()).stream()
                .filter(spelling -> preview.key(table, spelling)
                        .map(sent -> KeyText.of(IntStream.range(0, slots.size())
                                .mapToObj(i ->
                                        Cells.value(fields.get(slots.get(i)).sent(sent.get(i))))
                                .toList()))
                        .filter(key -> Arrays.equals(key, stray))
                        .isPresent())
                .map(KeyText::of)
                .findFirst();
    }

    TableReport report() {
        List<String> key = keyColumns();
        return new TableReport(
                tenant(),
                table.name(),
                history.rows(),
                found.missing.report(key),
                found.stray.report(key),
                found.different.report(key),
                new SchemaMending(sink.settings.dialect, sink.quote(sinkName), fields, shape().key(), database.tagged())
                        .advise(sinkColumns, history.rows() == 0));
    }

    @Override
    public void close() {
        history.close();
    }
}
