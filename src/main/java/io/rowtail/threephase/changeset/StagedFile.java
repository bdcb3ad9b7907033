package io.rowtail.threephase.changeset;

import io.rowtail.support.DurableFiles;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A hidden file that takes its real name only when it is whole and durable. */
final class StagedFile implements AutoCloseable {
    private static final String SUFFIX = ".rowtail-draft";

    final Path path;
    private final Path target;
    private final Path directory;

    /** @param database whose rows the file will hold, and whose permissions it therefore gets */
    StagedFile(Path target, Path database) throws IOException {
        this.target = target;
        directory = target.toAbsolutePath().resolveSibling("");
        // Without a changeset's number, since a checkpoint may leave that one unwritten for good.
        String prefix = "." + target.getFileName().toString().replaceFirst("^\\d+\\.(?=changeset$)", "") + ".";
        DurableFiles.createDirectories(directory);
        deleteAbandoned(prefix);
        path = Files.createTempFile(directory, prefix + ProcessHandle.current().pid() + ".", SUFFIX);
        copyAccess(database, path);
    }

    /** Opens the file to no more accounts than the database is open to. */
    static void copyAccess(Path database, Path file) throws IOException {
        PosixFileAttributes access = Files.readAttributes(database, PosixFileAttributes.class);
        Set<PosixFilePermission> permissions = new HashSet<>(access.permissions());
        try {
            Files.setAttribute(file, "posix:group", access.group());
        } catch (FileSystemException e) {
            // This account is not in that group, and its own gets what everyone gets.
            permissions.remove(PosixFilePermission.GROUP_WRITE);
            if (!permissions.contains(PosixFilePermission.OTHERS_READ)) {
                permissions.remove(PosixFilePermission.GROUP_READ);
            }
        }
        Files.setPosixFilePermissions(file, permissions);
    }

    void publish() throws IOException {
        DurableFiles.replace(target, path);
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(path);
    }

    /**
     * Those that a killed process left, with their SQLite side files. Were a running one's deleted too, runs that
     * overlap would never finish. In a container each run may have the same process id.
     */
    private void deleteAbandoned(String prefix) throws IOException {
        Pattern draft = Pattern.compile(Pattern.quote(prefix) + "(\\d{1,18})\\.\\d+" + Pattern.quote(SUFFIX) + ".*");
        try (DirectoryStream<Path> files = Files.newDirectoryStream(directory)) {
            for (Path file : files) {
                Matcher name = draft.matcher(file.getFileName().toString());
                if (name.matches()
                        && ProcessHandle.of(Long.parseLong(name.group(1)))
                                .map(ProcessHandle.current()::equals)
                                .orElse(true)) {
                    Files.deleteIfExists(file);
                }
            }
        }
    }
}
