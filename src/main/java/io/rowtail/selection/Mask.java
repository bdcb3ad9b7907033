package io.rowtail.selection;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.RowtailException;
import io.rowtail.format.Value;
import io.rowtail.mapping.PlainType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Hides a column's values. Debezium passes over columns that are not textual; here any column can hold text, so a
 * mask applies whatever the type.
 *
 * @param shownChars how much of a value stays readable
 */
public record Mask(Kind kind, int shownChars, UnaryOperator<Value> function) {
    /** The first in this order wins where several apply to one column. */
    static final Comparator<Mask> STRONGEST_FIRST =
            Comparator.comparing(Mask::kind).thenComparingInt(Mask::shownChars);

    /** The strongest first. */
    public enum Kind {
        ASTERISKS,
        HASH,
        TRUNCATION
    }

    private static final Pattern ASTERISKS = Pattern.compile("(?i)column\\.mask\\.with\\.(\\d{1,6})\\.chars");
    private static final Pattern HASH =
            Pattern.compile("(?i)column\\.mask\\.hash\\.(v2\\.)?([^.]+)\\.with\\.salt\\.(.+)");
    private static final Pattern TRUNCATION = Pattern.compile("(?i)column\\.truncate\\.to\\.(\\d{1,9})\\.chars");

    /** Also true of a misspelled one, which must not be ignored. */
    public static boolean isSetting(String key) {
        String name = key.strip().toLowerCase(Locale.ROOT);
        return name.startsWith("column.mask") || name.startsWith("column.truncate");
    }

    /** A setting's name as a message may show it. */
    public static String withoutSalt(String key) {
        return key.replaceFirst("(?is)(salt).*", "$1");
    }

    /** These settings carry their parameters in their names. */
    public static Mask parse(String key) {
        Matcher match = ASTERISKS.matcher(key.strip());
        if (match.matches()) {
            Value asterisks = new Value.Text("*".repeat(Integer.parseInt(match.group(1))));
            return new Mask(Kind.ASTERISKS, 0, value -> asterisks);
        }
        if (match.usePattern(TRUNCATION).matches()) {
            int length = Integer.parseInt(match.group(1));
            return new Mask(Kind.TRUNCATION, length, value -> truncate(value, length));
        }
        if (match.usePattern(HASH).matches()) {
            return hash(match.group(2), match.group(3).getBytes(UTF_8), match.group(1) == null);
        }
        throw new RowtailException("The name must be column.mask.with.N.chars, column.truncate.to.N.chars or "
                + "column.mask.hash[.v2].ALGORITHM.with.salt.SALT.");
    }

    /** This mask and then another. A hash of part of a value, or part of a hash, no longer tells values apart. */
    Mask andThen(Mask next) {
        return new Mask(
                kind == next.kind ? kind : Kind.ASTERISKS,
                Math.min(shownChars, next.shownChars),
                value -> next.function.apply(function.apply(value)));
    }

    private static Value truncate(Value value, int length) {
        if (value instanceof Value.Text text) {
            String whole = text.value();
            return whole.codePointCount(0, whole.length()) <= length
                    ? value
                    : new Value.Text(whole.substring(0, whole.offsetByCodePoints(0, length)));
        }
        if (!(value instanceof Value.Null)
                && PlainType.unwrap(value) instanceof byte[] bytes
                && bytes.length > length) {
            return new Value.Blob(Arrays.copyOf(bytes, length));
        }
        return value;
    }

    /** The digest belongs to the thread that polls. */
    private static Mask hash(String algorithm, byte[] salt, boolean serialize) {
        MessageDigest digest;
        try {
            digest = MessageDigest.getInstance(algorithm);
        } catch (NoSuchAlgorithmException e) {
            throw new RowtailException("Java has no hash algorithm '%s'. Use SHA-256, say.".formatted(algorithm), e);
        }
        return new Mask(Kind.HASH, 0, value -> {
            if (value instanceof Value.Null) {
                return value;
            }
            Object plain = PlainType.unwrap(value);
            digest.update(salt);
            if (plain instanceof byte[] bytes) {
                digest.update(bytes);
            } else {
                digest.update(
                        serialize
                                ? serialized(plain.toString())
                                : plain.toString().getBytes(UTF_8));
            }
            return new Value.Text(HexFormat.of().formatHex(digest.digest()));
        });
    }

    /** What Debezium hashes unless the setting says v2. */
    private static byte[] serialized(String text) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }
}
