package io.rowtail.selection;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * What to {@linkplain NameCheck check} of some settings. It can go to where the database is, so that the names of hidden
 * tables and columns need not come to the settings.
 *
 * @param selection the settings of a {@link Selection}
 * @param lookups the patterns that have to match something
 * @param checksKeys whether each table that is sent needs a record key that can be sent
 */
public record NameQuery(Map<String, String> selection, List<Lookup> lookups, boolean checksKeys) {
    public NameQuery {
        Objects.requireNonNull(selection, "selection is missing");
        Objects.requireNonNull(lookups, "lookups is missing");
    }

    /** What the text of a lookup names. */
    public enum Kind {
        TABLES,
        COLUMNS,
        HIDDEN_COLUMNS,
        KEY_RULES,
        /** The text is an expression, and the setting names its table. */
        ROW_FILTER
    }

    /** Patterns, and the setting to blame for them. */
    public record Lookup(String setting, Kind kind, String text) {
        public Lookup {
            Objects.requireNonNull(setting, "setting is missing");
            Objects.requireNonNull(kind, "kind is missing");
            Objects.requireNonNull(text, "text is missing");
            if (kind == Kind.ROW_FILTER && !RowFilter.isSetting(setting)) {
                throw new IllegalArgumentException("setting is no row filter");
            }
        }

        /** Empty unless it is a setting of a {@link Selection} whose names have to exist. */
        public static Optional<Lookup> of(String setting, String text) {
            Kind kind = switch (Mask.isSetting(setting) ? Selection.COLUMN_EXCLUDE : setting) {
                case Selection.TABLE_INCLUDE, Selection.TABLE_EXCLUDE -> Kind.TABLES;
                case Selection.COLUMN_INCLUDE -> Kind.COLUMNS;
                case Selection.COLUMN_EXCLUDE -> Kind.HIDDEN_COLUMNS;
                case Selection.KEY_COLUMNS -> Kind.KEY_RULES;
                default -> RowFilter.isSetting(setting) ? Kind.ROW_FILTER : null;
            };
            return kind == null ? Optional.empty() : Optional.of(new Lookup(setting, kind, text));
        }
    }

    /** Looks up the patterns of all these settings. */
    public static NameQuery of(Map<String, String> selection) {
        List<Lookup> lookups = selection.entrySet().stream()
                .flatMap(setting -> Lookup.of(setting.getKey(), setting.getValue()).stream())
                .toList();
        return new NameQuery(selection, lookups, false);
    }
}
