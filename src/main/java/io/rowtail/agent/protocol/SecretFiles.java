package io.rowtail.agent.protocol;

import io.rowtail.RowtailException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;

/** Reads the files that hold a token or a password. */
public final class SecretFiles {
    private static final System.Logger LOG = System.getLogger(SecretFiles.class.getName());

    private SecretFiles() {}

    /**
     * The text without the byte order mark and the line ending that an editor adds.
     *
     * @param what the secret's name, for a message
     */
    public static String read(Path file, String what) {
        try {
            String text = Files.readString(file);
            if (Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_READ)) {
                LOG.log(
                        System.Logger.Level.WARNING,
                        () -> "Every account can read the %s file %s. Run chmod o-r on it.".formatted(what, file));
            }
            return text.replaceAll("^\uFEFF|[\r\n]+\\z", "");
        } catch (CharacterCodingException e) {
            throw new RowtailException("The %s file %s is not UTF-8 text. Save it as that.".formatted(what, file), e);
        } catch (IOException e) {
            throw new RowtailException("Cannot read the %s file %s: %s.".formatted(what, file, e), e);
        }
    }
}
