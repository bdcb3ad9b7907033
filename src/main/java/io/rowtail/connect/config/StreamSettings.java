package io.rowtail.connect.config;

import io.rowtail.RowtailException;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.diff.RowChange.Operation;
import io.rowtail.selection.NamePatterns;
import io.rowtail.selection.Selection;
import io.rowtail.selection.TriedSettings;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** What a connector's settings ask of its databases' streams. */
public record StreamSettings(ConnectorConfig config) {
    /** A pattern that matches nothing. */
    private static final String NO_TABLE = "(?!)";

    /** What a database's stream delivers, here or at an agent. */
    public StreamOptions options(NamedDatabase database) {
        StreamOptions settings = new StreamOptions();
        settings.selection = Selection.among(config.given());
        settings.snapshotRequest = config.given().containsKey(Settings.SNAPSHOT_REQUEST_ID)
                ? config.getString(Settings.SNAPSHOT_REQUEST_ID)
                : null;
        NamePatterns requested = config.patterns(Settings.SNAPSHOT_REQUEST_DATABASES);
        settings.snapshotTables = requested.isEmpty() || config.databases().isNamed(database.name(), requested)
                ? config.getString(Settings.SNAPSHOT_REQUEST_TABLES)
                : NO_TABLE;
        settings.noticesRemoval = config.databases().deletesRemoved();
        settings.removed = database.isRemoved();
        // 0 has a request served in one piece, since a delta is of no use before its row.
        settings.snapshotChunkRows =
                config.given().containsKey(Settings.DELTA_COLUMNS) ? 0 : config.getInt(Settings.CHUNK_SIZE);
        settings.skippedOperations = skippedOperations();
        settings.schemaChanges = config.getBoolean(Settings.SCHEMA_CHANGES);
        settings.purpose = ChangeFilter.Purpose.SINK;
        settings.announcesSnapshots = truncates(database);
        // Unless they are given, the agent's own limits apply.
        if (config.given().containsKey(Settings.JOURNAL_MAX_BYTES)) {
            settings.journalMaxBytes = config.getLong(Settings.JOURNAL_MAX_BYTES);
        }
        if (config.given().containsKey(Settings.DISK_RESERVE_BYTES)) {
            settings.diskReserveBytes = config.getLong(Settings.DISK_RESERVE_BYTES);
        }
        settings.keepOpen = config.getBoolean(Settings.KEEP_OPEN);
        settings.feeds = "connector " + config.connectorName();
        settings.memo = TriedSettings.of(config.namingSettings()).text();
        return settings;
    }

    public Set<Operation> skippedOperations() {
        return parseOperations(config.getString(Settings.SKIPPED_OPERATIONS));
    }

    /** Whether a snapshot empties each table first. On a shared topic that would remove other databases' rows. */
    public boolean truncates(NamedDatabase database) {
        return (!database.tagged() || config.getBoolean(Settings.TOPIC_PER_DATABASE))
                && Stream.of(config.getString(Settings.SKIPPED_OPERATIONS).split(",", -1))
                        .noneMatch(code -> code.strip().equalsIgnoreCase("t"));
    }

    static Set<Operation> parseOperations(String list) {
        Set<Operation> operations = EnumSet.noneOf(Operation.class);
        for (String code : list.toLowerCase(Locale.ROOT).split(",", -1)) {
            switch (code.strip()) {
                case "c" -> operations.add(Operation.INSERT);
                case "u" -> operations.add(Operation.UPDATE);
                case "d" -> operations.add(Operation.DELETE);
                case "t", "none", "" -> {}
                default ->
                    throw new RowtailException("'%s' is not one of c, u, d, t and none.".formatted(code.strip()));
            }
        }
        return operations;
    }
}
