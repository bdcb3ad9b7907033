package io.rowtail.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.store.StoreBusyException;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class LocksTest extends CaptureFixture {
    @BeforeEach
    void create() {
        app.create(database, TABLE);
    }

    @Test
    void nothingElseThatRowtailDoesDropsTheLocks() throws IOException {
        try (Follower follower = follow(stored().keepOpen(true))) {
            Databases.checkCapturable(database);
            Databases.diff(database, database, table -> true, change -> {});
            new Follower(Files.createSymbolicLink(folder.resolve("link.db"), database), new CaptureOptions())
                    .following()
                    .close();
            assertThatThrownBy(() -> follow(stored())).isInstanceOf(StoreBusyException.class);
            Thread.currentThread().interrupt();
            Databases.inspect(database);
            assertThatThrownBy(() -> follower.capture.poll(1, Duration.ofMinutes(1)))
                    .isInstanceOf(InterruptedException.class);

            sql(
                    "DELETE FROM t WHERE id = 1; PRAGMA busy_timeout = 10000; PRAGMA wal_checkpoint(TRUNCATE); DELETE FROM t");
            app.disconnect(database);
            assertThat(side("-wal")).isNotEmptyFile();
            assertThat(follower.describe()).isEqualTo("COMMIT t 1,a>");
            assertThat(follower.describe()).isEqualTo("COMMIT t 2,b>");
        }
    }

    @Test
    void whenSomethingElseDropsAHoldTheNextLogIsFollowed() throws IOException {
        try (Follower follower = follow(stored().keepOpen(true))) {
            Files.readAllBytes(database);
            Files.readAllBytes(side("-shm"));
            app.disconnect(database);
            awaitEmptyLog();
            sql("DELETE FROM t WHERE id = 1");
            assertThat(follower.describe()).isEqualTo("COMMIT t 1,a>");
        }
    }

    @Test
    void whenSomethingElseDropsThePinAMissedResetIsCaughtUp() throws IOException {
        sql("CREATE TABLE n(i); INSERT INTO n VALUES (0)");
        try (Follower follower = follow(stored())) {
            sql("PRAGMA synchronous = OFF");
            int[] last = {0};
            for (int burst = 1; follower.catchUps == 0; burst++) {
                assertThat(burst).as("bursts without a missed reset").isLessThan(100);
                Files.readAllBytes(side("-shm"));
                sql("UPDATE n SET i = i + 1; PRAGMA wal_checkpoint(TRUNCATE);".repeat(200));
                int total = 200 * burst;
                follower.until(event -> {
                    String change = Follower.describe(List.of(event));
                    assertThat(change).contains(" n " + last[0] + ">");
                    last[0] = Integer.parseInt(change.substring(change.indexOf('>') + 1));
                    return last[0] == total;
                });
            }
        }
    }

    @Test
    void aBlockingCheckpointGetsPastThePinWhenReadersHaveUsedEveryMark() {
        List<Path> readers = List.of("./", "././", "./././", "././././").stream()
                .map(alias -> folder.resolve(alias + "app.db"))
                .toList();
        for (Path reader : readers) {
            app.execute(reader, "BEGIN; SELECT * FROM t");
            sql("UPDATE t SET v = v || 'x'");
        }
        try (Follower follower = follow(stored())) {
            readers.forEach(app::disconnect);
            sql("PRAGMA busy_timeout = 10000");
            assertThat(app.query(database, "PRAGMA wal_checkpoint(TRUNCATE)")).containsExactly("0|0|0");
            assertThat(follower.warnings).isEmpty();
        }
    }

    @Test
    void aFailureInTheBackgroundLetsGoWithoutAPoll() {
        AtomicBoolean broken = new AtomicBoolean();
        Runnable wakeUp = () -> {
            if (broken.getAndSet(false)) {
                throw new InternalError("a fault");
            }
        };
        try (Follower follower = follow(stored().keepOpen(true).onWakeUp(wakeUp))) {
            broken.set(true);
            sql("DELETE FROM t WHERE id = 1");
            Follower.waitFor(() -> {
                sql("SELECT * FROM t");
                app.disconnect(database);
                return !Files.exists(side("-wal"));
            });
            assertThatThrownBy(() -> follower.take(2)).hasRootCauseMessage("a fault");
        }
    }

    @Test
    void closingLetsGoOfEverything() {
        follow(stored()).close();
        app.disconnect(database);
        assertThat(side("-wal")).doesNotExist();
    }

    @Test
    void theStoreIsForItsOwnerAlone() throws IOException {
        follow(stored()).close();
        try (Stream<Path> files = Files.walk(store)) {
            assertThat(files)
                    .hasSizeGreaterThan(3)
                    .allSatisfy(file -> assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                            .endsWith("------"));
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aDatabaseThatThisProcessHasOpenIsRefused() throws SQLException {
        try (Connection own = Local.connect(database)) {
            Local.execute(own, "DELETE FROM t");
            assertThatThrownBy(() -> follow(stored())).hasMessageContaining("in this same process");
        }
    }

    @Test
    void aReservationAndACaptureExcludeEachOther() {
        Databases.Reservation reservation = Databases.reserve(database);
        assertThatThrownBy(() -> Databases.inspect(database)).hasMessageContaining("in use by three-phase capture");
        reservation.close();
        Follower follower = follow(stored());
        assertThatThrownBy(() -> Databases.reserve(database)).hasMessageContaining("in use by WAL capture");
        follower.close();
    }
}
