package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.connect.verify.TableReport.Advice;
import io.rowtail.connect.verify.TableReport.Keys;
import io.rowtail.support.Names;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows in the sink that no table of the source answers for: those of tables and of tenants that are gone. The
 * sink's database may have tables of its own, so only those count that the connector has sent and the sink has read.
 */
final class Leftovers {
    private static final String DROPPED = "The source no longer sends this table.";

    private final ConnectorConfig config;
    private final SinkDatabase sink;
    private final Transit transit;
    private final Predicate<String> asked;
    /** The sink's tables that some database sends. */
    private final Set<String> inUse = new HashSet<>();
    /** Those that some database no longer sends, each with the source's name for it. */
    private final Map<String, String> dropped = new LinkedHashMap<>();

    private final Set<String> tables = new TreeSet<>();
    private final Set<String> tenants = new HashSet<>();

    Leftovers(ConnectorConfig config, SinkDatabase sink, Transit transit, Predicate<String> asked) {
        this.config = config;
        this.sink = sink;
        this.transit = transit;
        this.asked = asked;
    }

    /** The sink's tables that a database sends. Refuses tables that the sink keeps in one. */
    Set<String> note(SourceReading source) {
        Map<String, String> sent = new HashMap<>();
        for (String table : source.tables()) {
            String name = sinkName(source.database.name(), table).orElse(null);
            if (name != null && sent.putIfAbsent(name, table) != null) {
                throw new RowtailException(
                        "The sink keeps tables %s and %s in one table. Change collection.name.format."
                                .formatted(sent.get(name), table));
            }
            tables.add(table);
        }
        tenants.add(source.database.name());
        inUse.addAll(sent.keySet());
        return sent.keySet();
    }

    /** One database's rows in the tables that it no longer sends. */
    List<TableReport> ofTables(SourceReading source) throws InterruptedException {
        NamedDatabase database = source.database;
        String tenant = database.tagged() ? database.name() : null;
        Set<String> seen = new HashSet<>(note(source));
        Supplier<Transit.Leg> delivery = source.delivery();
        List<TableReport> found = new ArrayList<>();
        for (String table : source.preview().sentTables().stream().filter(asked).toList()) {
            tables.add(table);
            String name = sinkName(database.name(), table).orElse(null);
            if (name == null || !seen.add(name) || !exists(name, tenant)) {
                continue;
            }
            dropped.put(name, table);
            if (sink.count(name, tenant) > 0) {
                transit.refuseOtherSources(database, topic(database.name(), table));
                transit.await(delivery, List.of(topic(database.name(), table)), () -> {
                    source.catchUp("waiting for the deletes that are on their way");
                    long rows = sink.count(name, tenant);
                    return rows == 0 ? null : rows;
                });
                found.addAll(strays(name, table, tenant, DROPPED));
                source.catchUp("comparing " + table);
            }
        }
        return found;
    }

    /** Call it last. It also names the tables that no database has any more, and that are empty. */
    List<TableReport> ofTenants() throws InterruptedException {
        List<TableReport> found = new ArrayList<>();
        dropped.forEach((name, table) -> {
            if (!inUse.contains(name) && sink.count(name, null) == 0) {
                found.add(report(table, null, 0, DROPPED, "DROP TABLE " + name));
            }
        });
        tables.removeIf(asked.negate());
        for (String tenant : config.isFleet() ? goneTenants() : Set.<String>of()) {
            Set<String> seen = new HashSet<>();
            for (String table : tables) {
                String name = sinkName(tenant, table).orElse(null);
                if (name != null && seen.add(name) && exists(name, tenant)) {
                    if (config.databases().deletesRemoved()) {
                        transit.await(() -> new Transit.Leg(true, ""), List.of(topic(tenant, table)), () -> "");
                    }
                    found.addAll(strays(name, table, tenant, "The database is gone, or is no longer captured."));
                }
            }
        }
        return found;
    }

    /** Another namespace is another connector's. The databases are listed last, so that a new one is among them. */
    private Set<String> goneTenants() {
        Set<String> gone = new TreeSet<>();
        Function<String, List<String>> namesOf = tenant -> tables.stream()
                .flatMap(table -> sink.settings.tableName(config, tenant, table).stream())
                .toList();
        // Unless the names are the same for all tenants, any table may be that of one that is gone.
        List<String> shared = namesOf.apply("a");
        List<String> names = shared.equals(namesOf.apply("b")) ? shared : sink.tablesOfTenants();
        names.stream().filter(name -> exists(name, "")).forEach(name -> gone.addAll(sink.tenants(name)));
        gone.removeAll(tenants);
        var databases = config.databases();
        gone.removeIf(tenant -> !databases.namespace().isEmpty() && !tenant.startsWith(databases.namespace() + "/"));
        for (NamedDatabase database : gone.isEmpty() ? List.<NamedDatabase>of() : databases.presentAndRemoved()) {
            if (gone.remove(database.name()) && database.isRemoved()) {
                throw new StalledException(
                        "%s has been removed, and the connector has yet to delete its rows. Run it again after %s."
                                .formatted(database.name(), Settings.REMOVED_DELAY));
            }
        }
        return gone;
    }

    /** Empty if the sink does not read the table's topic, or cannot keep it. */
    private Optional<String> sinkName(String database, String table) {
        return sink.settings.consumes(topic(database, table))
                ? sink.settings.tableName(config, database, table)
                : Optional.empty();
    }

    private String topic(String database, String table) {
        return config.topics().ofTable(config.topics().prefix(database), table);
    }

    /** Whether the sink has the table, and that can hold a tenant's rows if one is given. */
    private boolean exists(String name, @Nullable String tenant) {
        return sink.columns(name).stream()
                .anyMatch(column -> tenant == null || column.name().equals(Names.DATABASE));
    }

    /** A tenant's table may be shared, so only its own rows go. */
    private List<TableReport> strays(String name, String table, @Nullable String tenant, String reason) {
        long rows = sink.count(name, tenant);
        String sql = (tenant == null ? "DROP TABLE " : "DELETE FROM ") + name + sink.settings.dialect.where(tenant);
        return rows == 0 ? List.of() : List.of(report(table, tenant, rows, reason, sql));
    }

    private static TableReport report(String table, @Nullable String tenant, long rows, String reason, String sql) {
        Keys stray = new Keys(rows, List.of());
        Advice advice = new Advice(reason + " Remove it, unless another connector sends it.", sql + ";");
        return new TableReport(tenant, table, 0, Keys.NONE, stray, Keys.NONE, List.of(advice));
    }
}
