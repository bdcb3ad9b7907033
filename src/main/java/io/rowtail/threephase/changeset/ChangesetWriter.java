package io.rowtail.threephase.changeset;

import io.rowtail.RowtailException;
import io.rowtail.diff.Row;
import io.rowtail.diff.RowChange;
import io.rowtail.format.Value;
import io.rowtail.support.DurableFiles;
import io.rowtail.threephase.table.ConflictException;
import io.rowtail.threephase.table.LedgerState;
import io.rowtail.threephase.table.LedgerState.Step;
import io.rowtail.threephase.table.PhaseScan;
import io.rowtail.threephase.table.PhasedTable;
import io.rowtail.threephase.table.SourceDatabase;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;

/** Delivers a source's changesets as {@link ChangesetFile}s in a directory. */
public record ChangesetWriter(SourceDatabase source, Path directory) {
    /** See {@link ThreePhase#changeset}. */
    public void send(Consumer<Path> written) throws IOException, InterruptedException {
        LedgerState state = source.prepare();
        DurableFiles.createDirectories(directory);
        finish(state, written);
        if (source.hasWork()) {
            for (state = source.seal(); state.step() == Step.SETTLED; state = source.seal()) {
                Thread.sleep(source.pace().pause().toMillis());
            }
            finish(state, written);
        }
    }

    private void finish(LedgerState changeset, Consumer<Path> written) throws IOException, InterruptedException {
        if (changeset.step() == Step.SEALED) {
            written.accept(deliver(changeset));
        }
        while (changeset.step() != Step.SETTLED && !source.settle(changeset)) {
            Thread.sleep(source.pace().pause().toMillis());
        }
    }

    /** Returns once the file is durable. One that an interrupted run has left stays as it is. */
    Path deliver(LedgerState changeset) throws IOException {
        ChangesetFile file = new ChangesetFile(directory, changeset.number());
        ChangesetFile latest = ChangesetFile.latest(directory);
        if (latest.exists()) {
            checkHistory(latest, changeset);
        }
        if (file.exists()) {
            DurableFiles.sync(directory);
            return file.path();
        }
        try (StagedFile draft = new StagedFile(file.path(), source.database().file())) {
            write(changeset, draft.path);
            draft.publish();
        }
        return file.path();
    }

    private void checkHistory(ChangesetFile latest, LedgerState changeset) throws IOException {
        LedgerState last =
                latest.number() == changeset.number() ? latest.verify().state() : latest.peek();
        if (!last.stream().equals(changeset.stream())) {
            throw new RowtailException(
                    "%s holds the changesets of another database. Give each its own directory.".formatted(directory));
        }
        if (last.number() >= changeset.number() && !last.content().equals(changeset.content())) {
            source.database().read(() -> checkOpen(changeset));
            throw new RowtailException(
                    "%s already has changeset %d, which %s does not know; it may have been restored from a backup. Take a new checkpoint, and use an empty directory."
                            .formatted(
                                    directory, last.number(), source.database().file()));
        }
    }

    /** Call inside a transaction. */
    private LedgerState checkOpen(LedgerState changeset) {
        if (!source.state().equals(changeset)) {
            throw new ConflictException("Another Rowtail took over changeset %d.".formatted(changeset.number()));
        }
        return changeset;
    }

    private void write(LedgerState changeset, Path path) throws IOException {
        Runnable guard = () -> checkOpen(changeset);
        List<PhasedTable> tables = source.database().read(() -> source.tablesOf(changeset));
        CRC32C crc = new CRC32C();
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(
                new CheckedOutputStream(Files.newOutputStream(path, StandardOpenOption.WRITE), crc), 1 << 16))) {
            ChangesetFile.writeHeader(out, changeset, tables);
            for (PhasedTable table : tables) {
                for (PhaseScan scan = PhaseScan.changes(source, table, guard); !scan.done(); ) {
                    for (PhaseScan.Found found : scan.next()) {
                        write(out, table, found.change());
                    }
                }
                out.write(ChangesetFile.END_OF_TABLE);
            }
            out.flush();
            out.writeInt((int) crc.getValue());
        }
    }

    private static void write(DataOutputStream out, PhasedTable table, RowChange change) throws IOException {
        Row before = change.before();
        Row after = change.after();
        out.write(before == null ? ChangesetFile.INSERT : after == null ? ChangesetFile.DELETE : ChangesetFile.UPDATE);
        List<Value> old = table.writableOf(before);
        if (before != null) {
            for (Value value : table.keyOf(before)) {
                ChangesetValue.write(out, Value.NULL, value);
            }
            out.writeInt(ChangesetValue.fingerprint(old));
        }
        if (after != null) {
            List<Value> values = table.writableOf(after);
            for (int i = 0; i < values.size(); i++) {
                ChangesetValue.write(out, old.get(i), values.get(i));
            }
        }
    }
}
