package io.rowtail.typing;

import static java.util.Objects.requireNonNull;

import io.rowtail.format.Value;
import io.rowtail.mapping.ColumnRequest;
import io.rowtail.mapping.ColumnSurvey;
import io.rowtail.mapping.ColumnType;
import io.rowtail.mapping.FieldChoice;
import io.rowtail.mapping.PlainType;
import io.rowtail.mapping.Survey;
import io.rowtail.mapping.TypeChoice;
import io.rowtail.mapping.TypedColumn;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.Mask;
import io.rowtail.selection.Selection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives each column of one database its type. The first database to send a table has it chosen from the rows of all,
 * and the choice is kept in the contract.
 */
public final class ColumnTypes {
    /** If it is {@code compatible}, a migration only changes a type in a way that a schema registry accepts. */
    public record Policy(Selection selection, TypeChoice mapping, TypeRules rules, boolean compatible) {}

    private final Policy policy;
    private final AgreedTypes agreed;
    private final ReleasedTypes released;
    private final Consumer<String> warnings;

    public ColumnTypes(Policy policy, AgreedTypes agreed, ReleasedTypes released, Consumer<String> warnings) {
        this.policy = policy;
        this.agreed = agreed;
        this.released = released;
        this.warnings = warnings;
    }

    /** One instance for as long as the table's types stay the same. */
    public Object version(Table table) {
        return agreed.get(table.name());
    }

    /** The tables for which types have been chosen, as they are before a table's first row is sent. */
    public List<String> tables() {
        return agreed.tables().toList();
    }

    /** What must be found out from the table's rows before {@link #of} is called. It has no columns if nothing must. */
    public Survey questions(Table table) {
        List<ColumnRequest> requests = requests(table);
        Map<String, FieldChoice> known = agreed.get(table.name()).fields();
        Map<String, FieldChoice> fields =
                areMet(requests, known) ? known : agreed.read(table.name()).fields();
        return new Survey(
                table.name(),
                requests.stream()
                        .filter(request -> !request.isMetBy(fields.get(request.entry())))
                        .filter(request -> !isRowid(table, request) || request.told())
                        .flatMap(request -> request.question(fields.get(request.entry())).stream())
                        .toList());
    }

    /** The table's columns, in declared order. Another task's choice stands if it came first. */
    public List<TypedColumn> of(Table table, Survey answers) {
        List<ColumnRequest> requests = requests(table);
        Map<String, FieldChoice> known = agreed.get(table.name()).fields();
        Map<String, FieldChoice> fields = areMet(requests, known)
                ? known
                : agreed.update(table.name(), section -> choose(requests, answers, section.fields()))
                        .fields();
        List<TypedColumn> columns = typed(requests, fields);
        for (TypedColumn column : columns) {
            FieldChoice was = known.get(column.request().entry());
            if (!column.request().isMetBy(was)) {
                announce(table, column, was);
            }
        }
        return columns;
    }

    /** The same for a record without values. Nothing is kept, since the table may have no rows yet. */
    public List<TypedColumn> provisional(Table table, Survey answers) {
        List<ColumnRequest> requests = requests(table);
        Map<String, FieldChoice> fields = new HashMap<>(agreed.get(table.name()).fields());
        choose(requests, answers, fields);
        return typed(requests, fields);
    }

    /** Keeps what a value {@linkplain FieldChoice#learn teaches}. The {@link #version} then changes. */
    public void learn(Table table, TypedColumn column, Value value) {
        agreed.update(
                table.name(),
                section -> section.fields()
                        .compute(
                                column.request().entry(),
                                (entry, now) -> (now == null ? column.choice() : now).learn(value)));
    }

    private static List<TypedColumn> typed(List<ColumnRequest> requests, Map<String, FieldChoice> fields) {
        return requests.stream()
                .map(request -> new TypedColumn(request, requireNonNull(fields.get(request.entry()))))
                .toList();
    }

    private void choose(List<ColumnRequest> requests, Survey answers, Map<String, FieldChoice> fields) {
        Map<String, ColumnSurvey> byName = new HashMap<>();
        answers.columns().forEach(answer -> byName.put(answer.name(), answer));
        List<ColumnRequest> followers = new ArrayList<>();
        for (ColumnRequest request : requests) {
            FieldChoice present = fields.get(request.entry());
            ColumnSurvey answer = byName.get(request.column().name());
            if (present == null && request.follows(answer)) {
                followers.add(request);
            } else if (!request.isMetBy(present)) {
                FieldChoice choice = request.choose(present, answer, policy.compatible);
                for (Map.Entry<String, FieldChoice> earlier : fields.entrySet()) {
                    if (present == null && !request.told() && request.owns(earlier.getKey())) {
                        choice = choice.after(earlier.getValue());
                    }
                }
                fields.put(request.entry(), choice);
            }
        }
        for (ColumnRequest follower : followers) {
            FieldChoice own = follower.choose(null, byName.get(follower.column().name()), policy.compatible);
            ColumnType type = requests.stream()
                    .filter(other -> !other.inKey() && !other.told() && fields.containsKey(other.entry()))
                    .filter(other -> other.column()
                            .declaredType()
                            .equalsIgnoreCase(follower.column().declaredType()))
                    .map(other -> requireNonNull(fields.get(other.entry())).type())
                    .filter(other -> other != PlainType.STRING && other != PlainType.BYTES)
                    .findFirst()
                    .orElse(own.type());
            fields.put(follower.entry(), own.following(type));
        }
    }

    private void announce(Table table, TypedColumn column, @Nullable FieldChoice was) {
        ColumnRequest request = column.request();
        String name = Selection.qualified(table, column.column());
        if (was != null && (!was.type().equals(column.type()) || !column.isAsDeclared())) {
            agreed.announceRetyping();
            warnings.accept(
                    "Column %s is now declared %s. It was sent as %s, and is now sent as %s in every database. %s can give it another type."
                            .formatted(
                                    name,
                                    column.column().declaredType(),
                                    was.type(),
                                    column.type(),
                                    TypeRules.SETTING));
        } else if (request.given() == null && !column.isAsDeclared()) {
            warnings.accept(
                    "Column %s is declared %s, but is sent as %s, which holds its values. %s can give it another type."
                            .formatted(name, column.column().declaredType(), column.type(), TypeRules.SETTING));
        }
    }

    private List<ColumnRequest> requests(Table table) {
        Selection selection = policy.selection;
        List<Column> key = selection.key(table);
        List<ColumnRequest> requests = new ArrayList<>();
        for (Column column : table.columns()) {
            Optional<Mask> mask = selection.mask(table, column);
            Optional<ColumnType> told = mask.filter(any -> any.kind() != Mask.Kind.TRUNCATION)
                    .<ColumnType>map(any -> PlainType.STRING)
                    .or(() -> policy.rules.find(table, column).map(TypeRules.Target::type))
                    .or(() -> released.own(table, column));
            ColumnType given = told.or(() -> released.shared(table, column)).orElse(null);
            // What truncation leaves of a time or a document is neither.
            TypeChoice mapping = mask.isPresent() ? TypeChoice.STORED : policy.mapping;
            requests.add(new ColumnRequest(column, key.contains(column), mapping, given, told.isPresent()));
        }
        return requests;
    }

    private static boolean isRowid(Table table, ColumnRequest request) {
        return table.kind() == Table.Kind.ROWID_KEY && request.column().keyPosition() > 0;
    }

    private static boolean areMet(List<ColumnRequest> requests, Map<String, FieldChoice> fields) {
        return requests.stream().allMatch(request -> request.isMetBy(fields.get(request.entry())));
    }
}
