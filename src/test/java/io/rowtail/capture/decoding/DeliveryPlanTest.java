package io.rowtail.capture.decoding;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.capture.CaptureOptions.Snapshot;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.format.WalPosition;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import io.rowtail.store.Commit;
import io.rowtail.store.Cursor;
import io.rowtail.store.JournalWriter;
import io.rowtail.store.Position;
import io.rowtail.store.Store;
import io.rowtail.store.StoreMemory;
import io.rowtail.store.TemporaryDisk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each new plan stands for a restart, and knows only what the cursor has saved. */
class DeliveryPlanTest {
    private static final Table A = table("a");
    private static final Table B = table("b");

    @AutoClose
    Store store;

    private Cursor cursor;

    @BeforeEach
    void recordTenCommits() throws IOException {
        store = Store.create(
                new TemporaryDisk(), Path.of("/nowhere/app.db"), new Store.Limits(1 << 20, 0), new StoreMemory());
        cursor = store.cursors().add("", Map.of());
        JournalWriter writer = store.writer(512);
        Commit first = writer.commit(Commit.Kind.SINGLE, new WalPosition(0, 0, 0), 0);
        for (int i = 0; i < 10; i++) {
            writer.commit(Commit.Kind.MARKER, new WalPosition(0, 0, 0), 0);
        }
        writer.flush();
        store.finishCopy(first, () -> false);
    }

    @Test
    void aTableIsDeliveredFromItsSnapshotOnWhichKeepsItsNumberOverARestart() throws IOException {
        DeliveryPlan plan = plan(Snapshot.INITIAL, null, null, A);
        assertThat(plan.delivers(A, 2)).isFalse();
        plan.reach(3);

        plan = plan(Snapshot.INITIAL, null, inside(3), A);
        plan.reach(5);
        assertThat(List.of(plan.delivers(A, 2), plan.delivers(A, 4))).containsExactly(false, true);
        assertThat(List.of(plan.snapshots(A, 3), plan.isSnapshot(5))).containsExactly(true, false);
    }

    @Test
    void aTableThatIsAddedLaterIsSnapshottedAlone() throws IOException {
        plan(Snapshot.INITIAL, null, null, A).reach(1);
        DeliveryPlan plan = plan(Snapshot.INITIAL, null, after(4), A, B);
        plan.reach(7);

        assertThat(List.of(plan.delivers(A, 5), plan.delivers(B, 5))).containsExactly(true, false);
        assertThat(List.of(plan.snapshots(A, 7), plan.snapshots(B, 7))).containsExactly(false, true);
        assertThat(List.of(plan.wasNarrowerAfter(9), plan.wasNarrowerAfter(10))).containsExactly(true, false);
    }

    @Test
    void withoutSnapshotsATableThatIsAddedNeverGetsAPartOfATransaction() throws IOException {
        plan(Snapshot.NEVER, null, null, A);
        DeliveryPlan plan = plan(Snapshot.NEVER, null, inside(4), A, B);

        assertThat(List.of(plan.delivers(A, 4), plan.delivers(B, 4), plan.delivers(B, 5)))
                .containsExactly(true, false, true);
        assertThat(plan.hasSnapshotAfter(0)).isFalse();
    }

    @Test
    void aRequestIsServedOnceAndAlwaysAtEachStart() throws IOException {
        plan(Snapshot.NEVER, "first", null, A).reach(1);

        assertThat(plan(Snapshot.NEVER, "first", after(1), A).hasSnapshotAfter(1))
                .isFalse();
        DeliveryPlan again = plan(Snapshot.NEVER, "second", after(1), A);
        again.reach(2);
        assertThat(again.snapshots(A, 2)).isTrue();
        assertThat(plan(Snapshot.ALWAYS, "second", after(2), A).hasSnapshotAfter(2))
                .isTrue();
    }

    @Test
    void aTableThatTheStreamCreatesNeedsNoSnapshot() throws IOException {
        DeliveryPlan plan = plan(Snapshot.INITIAL, null, null, A);
        plan.reach(1);
        plan.admit(List.of("a", "b"), 2);

        assertThat(plan(Snapshot.INITIAL, null, after(2), A, B).hasSnapshotAfter(2))
                .isFalse();
    }

    @Test
    void newKeyRulesRepeatTheInterruptedTable() throws IOException {
        DeliveryPlan plan = plan(Snapshot.NEVER, null, inside(4), A);
        plan.noteKeys("", 4);
        assertThat(plan.withPresentKeys(inside(4)).index()).isEqualTo(2);

        plan.noteKeys("a:x", 4);
        assertThat(plan.withPresentKeys(inside(4)).index()).isZero();
        assertThat(plan.withPresentKeys(inside(5)).index()).isEqualTo(2);
    }

    private DeliveryPlan plan(Snapshot when, String request, Position from, Table... tables) throws IOException {
        long next = from == null ? 1 : from.lastWhole() + 1;
        StreamOptions options =
                new StreamOptions().under(new Selection(Map.of())).withSnapshot(when);
        options.snapshotRequest = request;
        return new DeliveryPlan(cursor, options, List.of(tables), from, next, false);
    }

    private Position inside(long transaction) {
        return new Position(cursor.id(), 0, 0, 0, transaction, 1, 2);
    }

    private Position after(long transaction) {
        return new Position(cursor.id(), 0, 0, 0, transaction, Position.END, 0);
    }

    private static Table table(String name) {
        return new Table(name, List.of(), Table.Kind.ROWID, false, "");
    }
}
