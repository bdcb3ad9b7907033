package io.rowtail.live.files;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileSystemChecksTest {
    private static final Path FILE = Path.of("/data/app.db");

    @Test
    void networkFileSystemsAreRefused() {
        assertThatThrownBy(() -> FileSystemChecks.checkFileSystem(FILE, "nfs4"))
                .hasMessageContainingAll("app.db", "nfs4", "local disk");
        assertThatCode(() -> FileSystemChecks.checkFileSystem(FILE, "overlay")).doesNotThrowAnyException();
    }

    @ParameterizedTest
    @CsvSource({"/data/app.db, /data/app.db", "/my data/a\\b.db, /my\\040data/a\\134b.db"})
    void aFileThatIsMountedAloneIsRefused(Path file, String listed) {
        assertThatThrownBy(() -> FileSystemChecks.checkNotMountedAlone(file, List.of(mount("/"), mount(listed))))
                .hasMessageContainingAll(file.toString(), "mount the directory");
    }

    @Test
    void aMountedDirectoryIsFine() {
        assertThatCode(() -> FileSystemChecks.checkNotMountedAlone(FILE, List.of(mount("/data"), mount(FILE + "2"))))
                .doesNotThrowAnyException();
    }

    @Test
    void windowsIsRefused() {
        assertThatThrownBy(() -> FileSystemChecks.checkSystem("Windows 11")).hasMessageContaining("WSL 2");
        assertThatCode(() -> FileSystemChecks.checkSystem("Linux")).doesNotThrowAnyException();
    }

    private static String mount(String point) {
        return "36 35 254:0 /data/app.db " + point + " rw,relatime - ext4 /dev/vda rw";
    }
}
