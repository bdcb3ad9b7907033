package io.rowtail.connect.verify;

import io.rowtail.format.Value;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What SQLite might store for a value of a key that only the sink has. These are guesses: use one only if the connector turns
 * it into that very value.
 */
final class KeySpellings {
    private static final Pattern UUID = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    private static final List<DateTimeFormatter> CLOCKS = Stream.of("", ":ss", ":ss.SSS", ":ss.SSSSSS", ":ss.SSSSSSS")
            .map(seconds -> DateTimeFormatter.ofPattern("HH:mm" + seconds, Locale.ROOT))
            .toList();

    private KeySpellings() {}

    static Stream<Value> of(@Nullable Object cell) {
        Stream<?> others = Stream.empty();
        if (cell instanceof Moment moment) {
            others = ofTime(moment);
        } else if (cell instanceof String text && UUID.matcher(text).matches()) {
            others = ofUuid(text);
        } else if (cell instanceof String text) {
            others = Stream.of(
                    decoded(HexFormat.of()::parseHex, text),
                    decoded(Base64.getDecoder()::decode, text),
                    decoded(Base64.getUrlDecoder()::decode, text));
        }
        return Stream.<@Nullable Object>concat(Stream.of(cell), others).map(Cells::value);
    }

    /** The blob that {@code binary.handling.mode} would send as this text, or else the text again. */
    private static Object decoded(Function<String, byte[]> decoder, String text) {
        try {
            return decoder.apply(text);
        } catch (IllegalArgumentException notEncoded) {
            return text;
        }
    }

    private static Stream<?> ofUuid(String text) {
        String digits = text.replace("-", "");
        String littleEndian = digits.replaceFirst("(..)".repeat(8), "$4$3$2$1$6$5$8$7");
        return Stream.concat(
                Stream.of(text, digits, "{" + text + "}", "{" + digits + "}")
                        .flatMap(lower -> Stream.of(lower, lower.toUpperCase(Locale.ROOT))),
                Stream.of(digits, littleEndian).map(HexFormat.of()::parseHex));
    }

    private static Stream<?> ofTime(Moment moment) {
        LocalDateTime time = moment.inUtc();
        Stream<String> texts = Stream.concat(Stream.of(DateTimeFormatter.ISO_LOCAL_TIME), CLOCKS.stream())
                .map(time::format)
                .flatMap(clock -> Stream.of(time.toLocalDate() + " " + clock, time.toLocalDate() + "T" + clock, clock))
                .flatMap(text -> Stream.of(text, text + "Z", text + "+00:00"));
        return Stream.concat(Stream.of(moment.micros() / 1_000_000, moment.micros() / 1000, moment.micros()), texts);
    }
}
