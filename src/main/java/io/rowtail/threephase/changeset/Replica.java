package io.rowtail.threephase.changeset;

import static io.rowtail.threephase.table.PhasedTable.STABLE;

import io.rowtail.RowtailException;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.schema.Column;
import io.rowtail.support.Sql;
import io.rowtail.threephase.table.Ledger;
import io.rowtail.threephase.table.LedgerState;
import io.rowtail.threephase.table.LedgerState.Step;
import io.rowtail.threephase.table.PhaseColumns;
import io.rowtail.threephase.table.PhasedCatalog;
import io.rowtail.threephase.table.PhasedTable;
import io.rowtail.threephase.table.SqlSession;
import io.rowtail.threephase.table.SqlSession.Transaction;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** A checkpoint that takes changesets, each in one transaction with the note that it has done so. */
public final class Replica {
    private final SqlSession database;
    private final Ledger ledger;
    private final PhasedCatalog catalog;

    public Replica(SqlSession database) {
        this.database = database;
        ledger = new Ledger(database);
        catalog = new PhasedCatalog(database);
    }

    /** Empty if the database is not a replica. */
    Optional<LedgerState> state() {
        return database.read(() -> ledger.exists()
                ? Optional.of(LedgerState.read(ledger)).filter(state -> state.step() == Step.REPLICA)
                : Optional.empty());
    }

    /** Applies each changeset that is new, and returns the number reached. */
    public long catchUp(Path directory, Consumer<Path> applied) throws IOException {
        LedgerState state = state().orElseThrow(() ->
                new RowtailException("%s is not a replica. Make one with: rowtail three-phase checkpoint DB FILE"
                        .formatted(database.file())));
        if (!Files.isDirectory(directory)) {
            throw new RowtailException(
                    "%s is not a directory. Give the one that holds the changesets.".formatted(directory));
        }
        ChangesetFile latest = ChangesetFile.latest(directory);
        if (latest.exists() && latest.number() <= state.number()) {
            // Even with nothing to apply, being up to date with the wrong history is no success.
            LedgerState skipped = latest.peek();
            checkHistory(
                    latest,
                    skipped,
                    state,
                    skipped.number() < state.number() || skipped.content().equals(state.content()));
        }
        while (state.number() < latest.number()) {
            ChangesetFile next = new ChangesetFile(directory, state.number() + 1);
            if (!next.exists()) {
                throw needsCheckpoint("is at %d, and %s goes on to %d without changeset %d"
                        .formatted(state.number(), directory, latest.number(), next.number()));
            }
            state = apply(next);
            applied.accept(next.path());
        }
        return state.number();
    }

    private void checkHistory(ChangesetFile file, LedgerState changeset, LedgerState state, boolean fits) {
        if (!changeset.stream().equals(state.stream())) {
            throw new RowtailException(
                    "%s comes from another database than %s. Give the directory of the replica's own source."
                            .formatted(file.path(), database.file()));
        }
        if (!fits) {
            throw needsCheckpoint(
                    "has another history than %s, as after a restore from a backup".formatted(file.path()));
        }
    }

    private LedgerState apply(ChangesetFile file) throws IOException {
        ChangesetFile.Header header = file.verify();
        LedgerState changeset = header.state();
        try (DataInputStream in = file.open();
                Transaction transaction = database.write()) {
            LedgerState state = LedgerState.read(ledger);
            if (state.number() >= changeset.number()) {
                return state; // Another process got there first.
            }
            checkHistory(file, changeset, state, changeset.base().equals(state.content()));
            List<PhasedTable> tables = List.copyOf(catalog.tables().values());
            if (!changeset.tables().equals(List.copyOf(catalog.tables().keySet()))
                    || !header.columns()
                            .equals(tables.stream().map(ChangesetFile::describe).toList())) {
                throw needsCheckpoint("has other three-phase tables or columns than %s, or a table has been made anew"
                        .formatted(file.path()));
            }
            file.readHeader(in);
            for (PhasedTable table : tables) {
                applyTable(file, in, table);
            }
            state = changeset.at(Step.REPLICA);
            state.write(ledger);
            transaction.commit();
            return state;
        }
    }

    private void applyTable(ChangesetFile file, DataInputStream in, PhasedTable table) throws IOException {
        List<Value> noKey =
                table.table().key().stream().map(column -> Value.NULL).toList();
        for (int tag = in.readUnsignedByte(); tag != ChangesetFile.END_OF_TABLE; tag = in.readUnsignedByte()) {
            List<Value> old = table.writableOf(null);
            if (tag == ChangesetFile.UPDATE || tag == ChangesetFile.DELETE) {
                List<Value> key = readCells(in, noKey);
                Row row = table.row(key, STABLE);
                old = table.writableOf(row);
                if (in.readInt() != ChangesetValue.fingerprint(old) || row == null) {
                    throw needsCheckpoint("has a row in table %s that is not the one which %s changes (%s)"
                            .formatted(
                                    Sql.quote(table.table().name()),
                                    file.path(),
                                    row == null ? "it is missing" : table.describe(key, STABLE)));
                }
                table.delete(key, STABLE);
            } else if (tag != ChangesetFile.INSERT) {
                throw file.damaged("a change has the unknown tag " + tag);
            }
            if (tag != ChangesetFile.DELETE) {
                insert(file, table, readCells(in, old));
            }
        }
    }

    private void insert(ChangesetFile file, PhasedTable table, List<Value> values) {
        if (!table.insert(values)) {
            List<Column> columns = PhaseColumns.writable(table.table());
            List<Value> key = table.table().key().stream()
                    .map(column -> values.get(columns.indexOf(column)))
                    .toList();
            throw needsCheckpoint("already has a row in table %s that %s adds (%s)"
                    .formatted(Sql.quote(table.table().name()), file.path(), table.describe(key, STABLE)));
        }
    }

    private static List<Value> readCells(DataInputStream in, List<Value> old) throws IOException {
        List<Value> values = new ArrayList<>(old.size());
        for (Value value : old) {
            values.add(ChangesetValue.read(in, value));
        }
        return values;
    }

    private RowtailException needsCheckpoint(String problem) {
        return new RowtailException("%s %s. A new checkpoint is needed: rowtail three-phase checkpoint DB FILE"
                .formatted(database.file(), problem));
    }
}
