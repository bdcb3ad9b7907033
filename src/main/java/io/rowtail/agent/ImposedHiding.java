package io.rowtail.agent;

import static java.util.stream.Collectors.joining;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.Databases;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.contract.Contract;
import io.rowtail.contract.ContractFile;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.ApprovalScope;
import io.rowtail.selection.LegacyNotes;
import io.rowtail.selection.NameCheck;
import io.rowtail.selection.NameQuery;
import io.rowtail.selection.Selection;
import io.rowtail.selection.TriedSettings;
import io.rowtail.selection.WithheldNote;
import io.rowtail.store.StoreDirectory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Exclusions and masks that no consumer can lift: the agent's own, and any further layers under them. What they exclude
 * is not named in schemas either. Thread-safe.
 */
final class ImposedHiding {
    private static final System.Logger LOG = System.getLogger(ImposedHiding.class.getName());

    private final @Nullable ImposedHiding outer;
    private final Map<String, String> settings;
    /** Whose databases it is for. */
    final Grant grant;

    private final Path state;
    private final ServedDatabases databases;
    private final ApprovalScope scope;
    /** Only asked about names, as its masks are for one thread. */
    private final Selection names;

    private volatile @Nullable String problem;
    private volatile boolean isPrepared;

    /** The operator's {@code --hide}. */
    ImposedHiding(Map<String, String> settings, Path state, ServedDatabases databases) {
        this(null, settings, Grant.OPERATOR, state, databases);
    }

    private ImposedHiding(
            @Nullable ImposedHiding outer,
            Map<String, String> settings,
            Grant grant,
            Path state,
            ServedDatabases databases) {
        this.outer = outer;
        this.settings = settings;
        this.grant = grant;
        this.state = state;
        this.databases = databases;
        // No consumer's contract has a name that starts with a dot.
        Contract contract = contract(Objects.requireNonNullElse(grant.consumer(), ".agent"));
        String advice = outer == null ? "--hide '%s' on the agent" : "%s in the consumer's hide on the agent";
        scope = scope(contract, "imposed approvals", advice);
        names = selection();
    }

    /** With a further layer for one consumer's token, whose approvals are in that consumer's contract. */
    ImposedHiding and(Grant token) {
        return new ImposedHiding(this, token.hidden(), token, state, databases);
    }

    /** @param consumer the name of its subscriptions */
    Contract contract(String consumer) {
        return new ContractFile(state.resolve(ContractFile.FOLDER).resolve(consumer));
    }

    private ApprovalScope scope(Contract contract, String section, String advice) {
        return new ApprovalScope(
                () -> contract,
                section,
                () -> databases.files(grant),
                file -> Databases.inspect(file).tables(),
                advice);
    }

    /** For one thread. */
    Selection selection() {
        return new Selection(settings, outer == null ? null : outer.selection(), scope);
    }

    Messages.Hiding digest() {
        if (outer != null && settings.isEmpty()) {
            return outer.digest();
        }
        Messages.Hiding above = outer == null ? new Messages.Hiding("", "") : outer.digest();
        return new Messages.Hiding(
                above.digest() + Selection.digest(settings),
                above.withoutAllowList() + Selection.digestOfHiding(settings));
    }

    /** For one stream, with a consumer's own settings and contract. */
    Selection under(Map<String, String> consumers, Contract contract) {
        if (!establish(List.of())) {
            throw ApiError.REFUSED.because(
                    "The agent cannot apply its own exclusions and masks to the database. Its log says why.");
        }
        return new Selection(consumers, selection(), scope(contract, ApprovalScope.OWN, "%s"));
    }

    /** Refuses misspelt settings, and approves the names that exist, with the notes of these stores. */
    void start(Collection<Path> stores) {
        checkNewSettings();
        if (!names.hidesAnything() || databases.files(grant).isEmpty()) {
            return;
        }
        List<String> notes = new ArrayList<>();
        for (Path store : stores) {
            try {
                notes.addAll(LegacyNotes.among(StoreDirectory.labels(store)).values());
            } catch (IOException | RowtailException damaged) {
                // It stops only its own subscription, which reports it.
            }
        }
        try {
            establish(notes);
        } catch (RetriableException locked) {
            // The first subscription that is opened does it.
        }
    }

    /** Has a token's layer approve the names that exist, as soon as it has a database. */
    void prepare() {
        try {
            if (!isPrepared && !settings.isEmpty() && !databases.files(grant).isEmpty()) {
                establish(List.of());
                isPrepared = true;
            }
        } catch (RetriableException locked) {
            // The next call does it.
        }
    }

    /** See {@link Selection#establish}. Only the log gets the cause of a failure, as that names what is hidden. */
    private boolean establish(Collection<String> legacyNotes) {
        try {
            if (outer != null && !settings.isEmpty()) {
                checkNewSettings(); // The file can change at any time, so a misspelling stops only this consumer.
            }
            names.establish(legacyNotes, new WithheldNote(Map.of()));
            return true;
        } catch (RetriableException e) {
            throw e;
        } catch (RowtailException e) {
            if (!Objects.equals(problem, e.getMessage())) {
                problem = e.getMessage();
                LOG.log(
                        System.Logger.Level.WARNING,
                        () -> "Serving no changes%s. %s"
                                .formatted(outer == null ? "" : " to " + grant.bearer(), e.getMessage()));
            }
            return false;
        }
    }

    /**
     * Refuses a misspelt pattern, unless it has passed before.
     */
    private synchronized void checkNewSettings() {
        Path file = state.resolve(outer == null ? ".agent.hide" : ".consumers.hide/" + grant.consumer());
        try {
            Map<String, String> untried = TriedSettings.read(file).untried(settings);
            Optional<DatabaseSchema> schema = untried.isEmpty() ? Optional.empty() : databases.sample(grant);
            if (schema.isPresent()) {
                refuseMisfit(outer == null ? "--hide" : "Its hide", NameQuery.of(untried), schema.get());
                Files.createDirectories(file.resolveSibling(""));
                Files.write(file, TriedSettings.of(settings).digests());
            }
        } catch (IOException e) {
            throw new RowtailException("Cannot use %s: %s. Put that right.".formatted(file, e), e);
        }
    }

    /** Refuses a consumer's selection if one of its changed settings names what is not there for it. */
    void checkNames(Map<String, String> selection, Map<String, String> changed, DatabaseSchema schema) {
        refuseMisfit(
                "The selection", new NameQuery(selection, NameQuery.of(changed).lookups(), false), show(schema));
    }

    private static void refuseMisfit(String what, NameQuery query, DatabaseSchema schema) {
        List<NameCheck.Problem> problems = schema.check(query).problems();
        if (!problems.isEmpty()) {
            throw new RowtailException(what + " does not fit the database. "
                    + problems.stream().map(NameCheck.Problem::message).collect(joining(" ")));
        }
    }

    /** What any consumer may know. */
    DatabaseSchema show(DatabaseSchema schema) {
        return shown(schema, names);
    }

    /** Checks a consumer's settings against what it may know, and leaves out of the answer what they hide. */
    DatabaseSchema.Checked check(NameQuery query, DatabaseSchema schema) {
        DatabaseSchema known = show(schema);
        return new DatabaseSchema.Checked(
                shown(known, new Selection(query.selection())),
                known.check(query).problems());
    }

    private static DatabaseSchema shown(DatabaseSchema schema, Selection selection) {
        boolean hides = selection.hidesAnything();
        Map<String, String> refusals = new HashMap<>(schema.refusals());
        refusals.keySet().removeIf(name -> hides && !selection.asksFor(name));
        return new DatabaseSchema(
                schema.tables().stream()
                        .filter(table -> !hides || selection.captures(table))
                        .map(table -> outline(table, selection))
                        .toList(),
                refusals);
    }

    /** Without the defaults and the SQL, which can have hidden data. */
    private static Table outline(Table table, Selection selection) {
        List<Column> columns = table.columns().stream()
                .filter(column -> selection.sends(table, column))
                .map(it ->
                        new Column(it.name(), it.declaredType(), it.notNull(), null, it.keyPosition(), it.generated()))
                .toList();
        return new Table(
                table.name(), columns, table.kind(), table.shadow(), table.isFullText() ? "CREATE VIRTUAL TABLE" : "");
    }
}
