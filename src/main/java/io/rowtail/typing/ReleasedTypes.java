package io.rowtail.typing;

import io.rowtail.mapping.ColumnType;
import io.rowtail.mapping.TypeChoice;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.support.Sql;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Keeps the types of releases up to 0.2.0. They sent a column that names a storage class as that, and noted any other
 * choice in each database's store. Those notes move to the contract, where the first of each stands for all databases.
 * One that has noted another type keeps it.
 */
public final class ReleasedTypes {
    private static final Pattern NOTE = Pattern.compile("(?s)type \"((?:[^\"]|\"\")*+)\"\\.\"((?:[^\"]|\"\")*+)\" .*");

    private final AgreedTypes agreed;
    private final Map<String, ColumnType> differing = new HashMap<>();
    private final boolean wasReleased;

    /**
     * @param notes of one database's stream
     * @param hasSent whether the consumer has had events of it
     */
    public ReleasedTypes(AgreedTypes agreed, Map<String, String> notes, boolean hasSent, Consumer<String> warnings) {
        this.agreed = agreed;
        Map<String, Map<String, ColumnType>> byTable = new HashMap<>();
        notes.forEach((note, type) -> {
            Matcher name = NOTE.matcher(note);
            if (name.matches()) {
                byTable.computeIfAbsent(name.group(1).replace("\"\"", "\""), table -> new HashMap<>())
                        .put(note, ColumnType.parse(type));
            }
        });
        // This release writes the section before it sends anything.
        wasReleased = agreed.contract()
                .update(AgreedTypes.SECTION, Boolean.class, known -> known.orElse(hasSent) || !byTable.isEmpty());
        byTable.forEach((table, own) -> {
            if (!agreed.get(table).released().keySet().containsAll(own.keySet())) {
                agreed.update(table, section -> own.forEach(section.released()::putIfAbsent));
            }
            own.forEach((note, type) -> {
                ColumnType first = agreed.get(table).released().get(note);
                if (!type.equals(first)) {
                    differing.put(note, type);
                    String column = table + "." + NOTE.matcher(note).replaceFirst("$2");
                    warnings.accept(
                            ("Column %s is sent as %s here, but as %s from other databases, so a sink may hold wrong "
                                            + "values. To settle it, choose one, as in %s=%s:%s, and send the table again with "
                                            + "snapshot.request.id.")
                                    .formatted(column, type, first, TypeRules.SETTING, column, first));
                }
            });
        });
    }

    /** The type that this database keeps, unlike the others. */
    Optional<ColumnType> own(Table table, Column column) {
        return Optional.ofNullable(differing.get(note(table, column)));
    }

    Optional<ColumnType> shared(Table table, Column column) {
        return Optional.ofNullable(agreed.get(table.name()).released().get(note(table, column)))
                .or(() -> wasReleased ? TypeChoice.storageClass(column) : Optional.empty());
    }

    private static String note(Table table, Column column) {
        return "type %s.%s %s".formatted(Sql.quote(table.name()), Sql.quote(column.name()), column.declaredType());
    }
}
