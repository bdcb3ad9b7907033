package io.rowtail.connect.verify;

import io.rowtail.format.Value;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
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
            String digits = text.replace("-", "");
            others = Stream.of(
                    text.toUpperCase(Locale.ROOT), digits, HexFormat.of().parseHex(digits));
        }
        return Stream.<@Nullable Object>concat(Stream.of(cell), others).map(Cells::value);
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
