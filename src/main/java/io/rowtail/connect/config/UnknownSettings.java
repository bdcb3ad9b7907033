package io.rowtail.connect.config;

import io.rowtail.selection.Selection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The settings that neither Rowtail nor the worker reads. One is ignored unless that would send more than it means to. */
public final class UnknownSettings {
    private static final Pattern WORKERS =
            Pattern.compile("name|connector\\.(class|plugin\\.version)|config\\.action\\.reload"
                    + "|exactly\\.once\\.support|offsets\\.storage\\.topic|(tasks\\.max|(key|value|header)\\.converter|transforms"
                    + "|predicates|errors\\.(retry|tolerance|log)|topic\\.creation|(producer|consumer|admin)\\.override"
                    + "|transaction\\.boundary)(\\..*)?");

    private static final Pattern DATABASE_FILTER = Pattern.compile("database\\.(include\\.|white|black)list");

    private UnknownSettings() {}

    /** Their names, in order. */
    public static List<String> in(Map<String, String> given) {
        Set<String> defined = Settings.definition().names();
        return given.keySet().stream()
                .filter(key -> !defined.contains(key)
                        && !Selection.isSetting(key)
                        && !key.startsWith(SignalSettings.CONSUMER_PREFIX)
                        && !WORKERS.matcher(key).matches())
                .sorted()
                .toList();
    }

    /** Why one of them cannot be ignored, if it cannot. */
    static Optional<String> refusal(String key, Map<String, String> given) {
        String name = Settings.spelling(key);
        if (Settings.definition().names().contains(name)) {
            return Optional.of("%s is given twice. Keep one.".formatted(name));
        }
        if (Selection.looksLikeFilter(name)) {
            return Optional.of(
                    "Rowtail has no such setting, and would send what it is meant to hold back. Remove it, and use "
                            + "table.include.list, table.exclude.list, column.include.list, column.exclude.list or row.filter.<table>.");
        }
        if (DATABASE_FILTER.matcher(name).matches() && given.containsKey(Settings.DATABASE_GLOB)) {
            return Optional.of(
                    "Rowtail has no such setting. Remove it, and choose the databases with database.glob and database.exclude.list.");
        }
        if (name.equals("post.processors")) {
            return Optional.of("Rowtail runs no post processors, and would send what they may be meant to hold back. "
                    + "Remove the setting, and use a mask or a transform.");
        }
        return Stream.of(
                        Settings.SNAPSHOT_MODE,
                        Settings.SNAPSHOT_REQUEST_TABLES,
                        Settings.SNAPSHOT_REQUEST_DATABASES,
                        Settings.DATABASE_EXCLUDE,
                        Settings.SKIPPED_OPERATIONS,
                        Selection.SKIP_UNCHANGED,
                        Settings.SCHEMA_CHANGES,
                        Settings.TOMBSTONES,
                        Selection.KEY_COLUMNS)
                .filter(limit -> stem(limit).equals(stem(name)))
                .findFirst()
                .map("Rowtail has no such setting, and ignoring it would send more. Write %s."::formatted);
    }

    /** Without the separators and endings in which misspellings mostly differ. */
    private static String stem(String name) {
        return name.replaceAll("(s|ped)?([._ -]+|$)", "");
    }
}
