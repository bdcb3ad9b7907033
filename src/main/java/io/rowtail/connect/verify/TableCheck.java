package io.rowtail.connect.verify;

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
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares one table of one database with its rows in the sink, as often as it is asked to. */
final class TableCheck implements AutoCloseable {
    final Table table;
    final String topic;
    final SinkTable sinkTable;
    /** Null unless rows name their database. */
    final @Nullable String tenant;
    /** From the latest comparison. */
    Differences found = new Differences();

    private final RowPreview preview;
    private final RowPreview.Shape shape;
    /** The key's come first. */
    private final List<ComparedField> fields;
    /** Every version that the rows have had since the snapshot. */
    private final RowFile history;

    private long changes;
    private long settledUpTo;
    private BitSet suspects = new BitSet();
    private @Nullable Future<RowFile> reading;

    /** Begins to read the sink's rows. */
    TableCheck(
            Table table,
            RowPreview.Shape shape,
            NamedDatabase database,
            ConnectorConfig config,
            RowPreview preview,
            SinkDatabase sink) {
        this.table = table;
        this.shape = shape;
        this.preview = preview;
        topic = config.topics().ofTable(database.topicPrefix(), table.name());
        tenant = database.tagged() ? database.name() : null;
        fields = Stream.concat(shape.key().stream().map(shape.fields()::get), shape.fields().stream())
                .distinct()
                .map(field -> new ComparedField(field, shape.key().contains(field.index()), sink.settings))
                .toList();
        Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
        SpillSpace space =
                new SpillSpace(temporary, config.getLong(Settings.DISK_RESERVE_BYTES), Engine.SHARED.sortBudget());
        history = new RowFile(space, shape.key().size(), fields.size());
        String name = sink.settings
                .tableName(config, database.name(), table.name())
                .orElseThrow(() -> new RowtailException(
                        "The sink cannot keep table %s. For blanks and dots, quote the name in collection.name.format, as in \"${source.table}\"."
                                .formatted(table.name())));
        sinkTable = new SinkTable(sink, name, fields, shape.key().size(), tenant);
        reading = sinkTable.read(history.space);
    }

    /** Takes in a row of the snapshot, or a later change. */
    @SuppressWarnings("ReferenceEquality") // The rows of one mapping share their shape.
    void add(Event event, RowChange change) {
        Row row = change.row();
        RowPreview.Sent sent = preview.of(event, row);
        if (sent.shape() != shape && !sent.shape().equals(shape)) {
            throw new RowtailException(
                    "The types of table %s changed during the check. Run it again.".formatted(table.name()));
        }
        Value[] stored = new Value[shape.key().size()];
        for (int i = 0; i < stored.length; i++) {
            int slot = fields.get(i).slot;
            stored[i] = slot < row.values().size()
                    ? row.values().get(slot)
                    : new Value.Int(row.rowid().orElseThrow());
        }
        history.add(
                (i, out) -> fields.get(i).write(sent.values().get(fields.get(i).slot), out),
                event.inSnapshot() ? RowFile.SNAPSHOT : ++changes,
                change.after() != null,
                stored);
    }

    /** From the next comparison on, the sink is expected to have all that the source has now. */
    void expectAll() {
        settledUpTo = changes;
        suspects = found.suspects;
    }

    /** The source catches up while the sink is read, and afterwards, so it has every version that the sink may have. */
    void compare(SourceReading source) throws InterruptedException {
        Future<RowFile> pending = reading == null ? sinkTable.read(history.space) : reading;
        reading = null;
        while (!pending.isDone()) {
            source.catchUp("comparing " + table.name());
            Thread.sleep(5);
        }
        source.catchUp("comparing " + table.name());
        try (RowFile rows = Patience.result(pending)) {
            Differences differences = new Differences();
            RowMatcher.match(sinkTable.name, history, rows, row -> differences.add(row, settledUpTo, suspects));
            found = differences;
        }
    }

    /** As SQLite names them. */
    List<String> keyColumns() {
        return shape.key().stream()
                .map(i -> i < table.columns().size() ? table.columns().get(i).name() : Names.ROWID)
                .toList();
    }

    /** A key that SQLite could store, and that the connector would send as this stray's. */
    Optional<List<Value>> storedKey(byte[] stray) {
        List<Value> stored = new ArrayList<>();
        for (Object cell : CellBytes.read(stray)) {
            ComparedField field = fields.get(stored.size());
            Optional<Value> spelling = KeySpellings.of(cell)
                    .filter(value -> preview.inKey(table, field.slot, value)
                            .filter(sent -> Objects.deepEquals(field.cell(sent), cell))
                            .isPresent())
                    .findFirst();
            if (spelling.isEmpty()) {
                return Optional.empty();
            }
            stored.add(spelling.get());
        }
        return Optional.of(stored);
    }

    /**
     * A stray may be from before its key was hashed, and an agent does not say what it hashes. But a hashed column is declared
     * TEXT, and a table in which anything is hidden comes without its SQL.
     */
    private boolean mayHashKey() {
        List<String> key = keyColumns();
        return table.sql().isEmpty()
                && table.columns().stream()
                        .anyMatch(column -> key.contains(column.name())
                                && column.declaredType().equals("TEXT"));
    }

    TableReport report() {
        List<String> key = keyColumns();
        return new TableReport(
                tenant,
                table.name(),
                history.rows(),
                found.missing.report(key),
                found.stray.report(mayHashKey() ? List.of() : key),
                found.different.report(key),
                sinkTable.advice(history.rows() > 0));
    }

    @Override
    public void close() {
        history.close();
    }
}
