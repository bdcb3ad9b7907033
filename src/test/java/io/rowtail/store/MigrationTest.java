package io.rowtail.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.format.PageSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Properties;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Starts from a store that a release wrote. {@code VersionOneFilesTest} checks the events that come out of it. */
class MigrationTest {
    private static final Path STORE = Path.of("src/test/resources/version1-0.2.0/local/.app.db-rowtail/test");
    private static final int SLOT = 516;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCrashAtEveryOperationLosesNothing(boolean inFold) throws IOException {
        List<String> expected = content(released(inFold));
        Random random = new Random(1);
        int crashes = 0;
        for (; ; crashes++) {
            MemoryDisk disk = released(inFold);
            disk.operationsLeft = crashes;
            try {
                History.open(disk);
                break;
            } catch (IOException crash) {
                for (double survival : new double[] {0, 1}) {
                    assertThat(content(disk.afterPowerCut(random, survival))).isEqualTo(expected);
                }
                assertThat(content(disk.afterKill())).isEqualTo(expected);
                assertThat(disk.list()).doesNotContain(Migration.OLD_BASE);
            }
        }
        assertThat(crashes).isGreaterThan(20);
    }

    @Test
    void aFoldThatWasCutShortIsFinished() throws IOException {
        assertThat(content(released(true)))
                .first()
                .isEqualTo(content(released(false)).get(5));
    }

    @Test
    void damageIsNotCoveredUp() throws IOException {
        MemoryDisk disk = released(false);
        disk.files.get("base").bytes[SLOT + 100] ^= 1;

        assertThatThrownBy(() -> content(disk))
                .isInstanceOf(StoreLostException.class)
                .hasMessageContaining("page 2");
    }

    @Test
    void itNeedsLessRoomThanACopyAndWaitsForThat() throws IOException {
        MemoryDisk disk = released(false);
        disk.freeBytes = SLOT;
        assertThatThrownBy(() -> History.open(disk)).isInstanceOf(NoRoomException.class);

        disk.freeBytes = 2 * SLOT;
        assertThat(content(disk)).isEqualTo(content(released(false)));
    }

    /** @param inFold whether it crashed in a fold of the whole journal, and tore a page that this changes */
    private static MemoryDisk released(boolean inFold) throws IOException {
        MemoryDisk disk = new MemoryDisk();
        try (Stream<Path> files = Files.list(STORE)) {
            for (Path file : files.toList()) {
                disk.files.put(file.getFileName().toString(), disk.new File(Files.readAllBytes(file)));
            }
        }
        if (inFold) {
            Properties manifest = PropertiesFile.read(disk, Manifest.NAME);
            manifest.setProperty("folding.to", "5");
            PropertiesFile.write(disk, Manifest.NAME, manifest);
            disk.files.get("base").bytes[2 * SLOT - 1] ^= 1;
        }
        return disk.copy();
    }

    /** The pages of every version. */
    private static List<String> content(MemoryDisk disk) throws IOException {
        Store store = History.open(disk);
        Cursor cursor = store.cursors().get("");
        assertThat(cursor.floor()).isEqualTo(store.base().number());
        List<String> versions = new ArrayList<>();
        for (long number = store.base().number(); number <= store.head().number(); number++) {
            PageSource version = store.version(number);
            StringBuilder text = new StringBuilder(new TreeMap<>(cursor.labels()) + " " + cursor.acknowledged());
            for (int page = 1; page <= version.pageCount(); page++) {
                text.append(HexFormat.of().formatHex(version.page(page)));
            }
            versions.add(text.toString());
        }
        return versions;
    }
}
