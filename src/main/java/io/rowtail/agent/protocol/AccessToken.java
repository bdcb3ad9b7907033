package io.rowtail.agent.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.RowtailException;
import java.nio.file.Path;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/** The secret that an agent and its consumers share. No message and no {@code toString} shows it. */
public final class AccessToken {
    private static final String SCHEME = "Bearer ";
    private static final int MIN_LENGTH = 16;
    private static final int MAX_LENGTH = 1024;

    private final String secret;

    /** White space around it, and a byte order mark, are no part of it. */
    public AccessToken(String text) {
        secret = text.replace("\uFEFF", "").strip();
        if (secret.length() < MIN_LENGTH || secret.length() > MAX_LENGTH || !secret.matches("[!-~]*")) {
            throw new RowtailException(
                    "A token is %d to %d ASCII characters with no space. Make one with: openssl rand -hex 32"
                            .formatted(MIN_LENGTH, MAX_LENGTH));
        }
    }

    public static AccessToken read(Path file) {
        String text = SecretFiles.read(file, "token");
        try {
            return new AccessToken(text);
        } catch (RowtailException e) {
            throw new RowtailException("%s has no token. %s".formatted(file, e.getMessage()), e);
        }
    }

    /** The value of an {@code Authorization} header. */
    public String header() {
        return SCHEME + secret;
    }

    /** The time that it takes depends on the header's length alone. */
    public boolean isIn(@Nullable String header) {
        return header != null
                && header.regionMatches(true, 0, SCHEME, 0, SCHEME.length())
                && MessageDigest.isEqual(
                        header.substring(SCHEME.length()).strip().getBytes(UTF_8), secret.getBytes(UTF_8));
    }
}
