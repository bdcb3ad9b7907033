package io.rowtail.live.rollback;

import static io.rowtail.live.files.FileStamp.ABSENT;
import static io.rowtail.live.files.GapException.Kind.OVERWRITTEN;
import static io.rowtail.live.files.GapException.Kind.UNJOURNALLED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.live.files.DatabaseFiles;
import io.rowtail.live.files.FileStamp;
import io.rowtail.live.files.GapException;
import io.rowtail.live.rollback.RollbackSequence.Ending;
import io.rowtail.testing.Application;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnjournalledWritesTest {
    private static final long SECOND = 1_000_000_000;

    @TempDir
    Path folder;

    private Path database;
    private DatabaseFiles files;
    private UnjournalledWrites writes;
    private FileStamp stamp;
    private FileStamp later;

    @BeforeEach
    void create() throws IOException {
        database = Local.run(folder.resolve("app.db"), "CREATE TABLE t(a)");
        files = new DatabaseFiles(database);
        writes = new UnjournalledWrites(files);
        stamp = FileStamp.of(database);
        later = new FileStamp(stamp.identity(), stamp.size(), stamp.modified().plusSeconds(1));
    }

    @AfterEach
    void close() throws IOException {
        files.close();
    }

    @Test
    void aStampProvesNothingWhileItMayHideAWrite() {
        assertThat(writes.account(stamp, true)).isTrue();
        assertThat(writes.isUntouched(stamp)).isFalse();
        assertThat(writes.account(stamp, false)).isTrue();
        assertThat(writes.isUntouched(stamp)).isTrue();
        assertThat(writes.account(later, false)).isFalse();
    }

    @Test
    void aTransactionEndsOnceItsStampHasSettledAndNothingCameAfterItsJournal() {
        Ending atOnce = new Ending(stamp, Duration.ZERO);
        Ending justAfter = new Ending(stamp, Duration.ofMillis(1));
        assertThat(writes.provesEnd(atOnce, false, stamp, true)).isFalse();
        assertThat(writes.provesEnd(atOnce, false, stamp, false)).isTrue();
        assertThat(writes.provesEnd(justAfter, true, stamp, false)).isTrue();
        assertThatThrownBy(() -> writes.provesEnd(justAfter, false, stamp, false))
                .isInstanceOf(GapException.class);
        assertThatThrownBy(() -> writes.provesEnd(atOnce, false, later, false)).isInstanceOf(GapException.class);
    }

    @Test
    void aWriteIsSqlitesOnlyWithACommitOrAJournalToShowForIt() throws IOException {
        assertThat(writes.explain(1, stamp, ABSENT).kind()).isEqualTo(UNJOURNALLED);
        assertThat(writes.explain(0, stamp, later).kind()).isEqualTo(UNJOURNALLED);
        assertThat(writes.explain(0, stamp, ABSENT).kind()).isEqualTo(OVERWRITTEN);
        assertThat(writes.explain(-1, stamp, later).kind()).isEqualTo(OVERWRITTEN);
        writes.journalled(stamp);
        assertThat(writes.explain(1, later, ABSENT).kind()).isEqualTo(OVERWRITTEN);
    }

    @Test
    void withoutAJournalTheWritersLockDecides() throws IOException {
        try (Application app = new Application()) {
            app.execute(database, "PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
            assertThat(writes.isCommitted(stamp, ABSENT, SECOND)).isFalse();
            app.execute(database, "ROLLBACK");
            assertThat(writes.isCommitted(stamp, ABSENT, SECOND + 1))
                    .as("asked again at once")
                    .isFalse();
            assertThat(writes.isCommitted(stamp, ABSENT, 2 * SECOND)).isTrue();
            assertThat(writes.isCounted()).isFalse();
        }
    }
}
