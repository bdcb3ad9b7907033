package io.rowtail.live.files;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.stream.Stream;

/** What Linux tells of other processes' open files. It leaves out other containers, and other accounts except to root. */
final class OpenDescriptors {
    private OpenDescriptors() {}

    /** Whether a process that this one can see has the file open for writing, as SQLite has and Rowtail has not. */
    static boolean hasWriter(Path file) {
        return list(new File("/proc"))
                .filter(process -> process.getName().matches("\\d+")
                        && Long.parseLong(process.getName())
                                != ProcessHandle.current().pid())
                .flatMap(process -> list(new File(process, "fd")))
                .anyMatch(descriptor -> writes(descriptor.toPath(), file));
    }

    private static Stream<File> list(File directory) {
        return Stream.ofNullable(directory.listFiles()).flatMap(Stream::of);
    }

    /** The link's own mode says how the descriptor was opened. */
    private static boolean writes(Path descriptor, Path file) {
        try {
            return Files.readSymbolicLink(descriptor).equals(file)
                    && Files.getPosixFilePermissions(descriptor, LinkOption.NOFOLLOW_LINKS)
                            .contains(PosixFilePermission.OWNER_WRITE);
        } catch (IOException closed) {
            return false;
        }
    }
}
