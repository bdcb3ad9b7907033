package io.rowtail.selection;

import io.rowtail.RowtailException;
import io.rowtail.contract.Contract;
import io.rowtail.schema.Table;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where one layer of hiding keeps its approvals, and which databases they are for. Thread-safe.
 *
 * @param databases all of the consumer's, as they are when it is asked
 * @param reader reads a database's tables
 * @param advice the format that turns {@code setting=value} into what the user has to write
 */
public record ApprovalScope(
        Supplier<Contract> contract,
        String section,
        Supplier<? extends Collection<Path>> databases,
        Function<Path, List<Table>> reader,
        String advice) {
    /** The section of a consumer's own hiding. */
    public static final String OWN = "approvals";

    /** Approves the names that exist now, unless that has been done. */
    synchronized void establish(HidingLayer layer, Collection<String> legacyNotes, WithheldNote withheld) {
        Contract record = contract.get();
        if (!legacyNotes.isEmpty()) {
            record.update(
                    section,
                    Approvals.class,
                    known -> LegacyNotes.add(legacyNotes, layer, known.orElseGet(Approvals::new)));
        }
        Approvals present = record.read(section, Approvals.class).orElse(null);
        if (present == null || (!present.closed && layer.hasSecret())) {
            approveNames(layer, present, withheld);
        }
        if (layer.hasFilters() && (present == null || present.beforeFilters == null)) {
            approveTables(layer);
        }
    }

    private void approveTables(HidingLayer layer) {
        Set<String> tables = new TreeSet<>();
        survey().values()
                .forEach(found -> tables.addAll(Succession.byName(found).keySet()));
        layer.refuseUnmatchedFilters(tables);
        contract.get().update(section, Approvals.class, known -> {
            Approvals approvals = known.orElseGet(Approvals::new);
            approvals.beforeFilters = Objects.requireNonNullElse(approvals.beforeFilters, tables);
            return approvals;
        });
    }

    private void approveNames(HidingLayer layer, @Nullable Approvals present, WithheldNote withheld) {
        Map<Path, List<Table>> found = survey();
        layer.refuseUnmatched(found.values().stream().flatMap(List::stream).toList(), present == null);
        contract.get().update(section, Approvals.class, known -> {
            Approvals approvals = known.orElseGet(Approvals::new);
            if (!approvals.closed) {
                Set<String> doubted =
                        known.isPresent() ? Set.of() : withheld.columns().keySet();
                found.forEach((file, tables) -> new Succession(layer, approvals, key(file)).begin(tables, doubted));
            }
            return approvals;
        });
    }

    /** A database that cannot be read stops only itself. The names that it alone has will be withheld. */
    private Map<Path, List<Table>> survey() {
        Map<Path, List<Table>> found = new HashMap<>();
        RowtailException failure = new RowtailException("There is no database yet whose names could be approved.");
        for (Path file : databases.get()) {
            try {
                found.put(file, reader.apply(file));
            } catch (RowtailException e) {
                failure = e;
            }
        }
        if (found.isEmpty()) {
            throw failure;
        }
        return found;
    }

    /** What a contract calls a database. It is short, as a fleet has many. */
    static String key(Path database) {
        try {
            return Integer.toHexString(database.toFile().getCanonicalPath().hashCode());
        } catch (IOException e) {
            throw new RowtailException("Cannot resolve %s: %s.".formatted(database, e.getMessage()), e);
        }
    }
}
