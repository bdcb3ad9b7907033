package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.connect.config.Settings;
import io.rowtail.support.Names;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows in the sink that no table of the source answers for: those of tables and of tenants that are gone. The
 * sink's database may have tables of its own, so only those count that the connector has sent and the sink has read.
 */
final class Leftovers {
    /** Stands for a part of a table's name, and is changed by no escaping or folding of case. */
    private static final String MARK = "0mark0";

    private final ConnectorConfig config;
    private final SinkDatabase sink;
    private final Transit transit;
    /** Each table of the sink that has been compared, with the source's name for it. */
    private final Map<List<String>, String> compared = new LinkedHashMap<>();
    /** The same for those that some database no longer has. */
    private final Map<List<String>, String> dropped = new LinkedHashMap<>();

    private final Set<String> tenants = new HashSet<>();

    Leftovers(ConnectorConfig config, SinkDatabase sink, Transit transit) {
        this.config = config;
        this.sink = sink;
        this.transit = transit;
    }

    /** Refuses tables that the sink keeps in one. */
    void note(TableCheck check) {
        String other = compared.computeIfAbsent(check.sinkName, name -> check.table.name());
        if (!other.equals(check.table.name())) {
            throw new RowtailException("The sink keeps tables %s and %s in one table. Change collection.name.format."
                    .formatted(other, check.table.name()));
        }
    }

    /** One database's rows in the tables that it no longer sends. */
    List<TableReport> ofTables(SourceReading source, Predicate<String> asked) throws InterruptedException {
        NamedDatabase database = source.database;
        tenants.add(database.name());
        String tenant = database.tagged() ? database.name() : null;
        List<TableReport> found = new ArrayList<>();
        for (Map.Entry<List<String>, String> each :
                matching(database.name(), MARK).entrySet()) {
            List<String> name = each.getKey();
            String table = each.getValue();
            String topic = config.topic(database.topicPrefix(), table);
            if (!source.hasDropped(table)
                    || !asked.test(table)
                    || !sink.settings.consumes(topic)
                    || !compared.getOrDefault(name, table).equals(table)
                    || (tenant != null && !hasTenants(name))) {
                continue;
            }
            dropped.put(name, table);
            if (sink.count(name, tenant) > 0) {
                transit.await(source.delivery(), List.of(topic), () -> {
                    source.catchUp("waiting for the deletes that are on their way");
                    long rows = sink.count(name, tenant);
                    return rows == 0 ? null : rows;
                });
                found.addAll(strays(name, table, tenant, "The source no longer sends this table."));
                source.catchUp("comparing " + table);
            }
        }
        return found;
    }

    /** Call it last. It also names the tables that no database has any more, and that are empty. */
    List<TableReport> ofTenants() throws InterruptedException {
        List<TableReport> found = new ArrayList<>();
        dropped.forEach((name, table) -> {
            if (!compared.containsKey(name) && sink.count(name, null) == 0) {
                found.add(report(
                        table, null, 0, "The source no longer sends this table.", "DROP TABLE " + sink.quote(name)));
            }
        });
        Set<String> tables = new TreeSet<>(compared.values());
        tables.addAll(dropped.values());
        for (String table : config.isFleet() ? tables : Set.<String>of()) {
            // With topic.per.database, each tenant may have a table of its own.
            for (List<String> name : matching(MARK, table).keySet()) {
                if (hasTenants(name)) {
                    ofTenants(name, table, found);
                }
            }
        }
        return found;
    }

    /** Another namespace is another connector's. The databases are listed last, so that a new one is among them. */
    private void ofTenants(List<String> name, String table, List<TableReport> found) throws InterruptedException {
        Set<String> gone = sink.tenants(name);
        gone.removeAll(tenants);
        gone.removeIf(tenant -> !config.namespace().isEmpty() && !tenant.startsWith(config.namespace() + "/"));
        for (NamedDatabase database : gone.isEmpty() ? List.<NamedDatabase>of() : config.databasesAndRemoved()) {
            if (gone.remove(database.name()) && database.isRemoved()) {
                throw new StalledException(
                        "%s has been removed, and the connector has yet to delete its rows. Run it again after %s."
                                .formatted(database.name(), Settings.REMOVED_DELAY));
            }
        }
        for (String tenant : gone) {
            String topic = config.topic(config.topicPrefix(tenant), table);
            if (sink.settings.consumes(topic) && name.equals(sink.settings.tableName(config, tenant, table))) {
                if (config.deletesRemoved()) {
                    transit.await(() -> new Transit.Leg(true, ""), List.of(topic), () -> "");
                }
                found.addAll(strays(name, table, tenant, "The database is gone, or is no longer captured."));
            }
        }
    }

    /** The sink's tables whose names fit where a mark is, each with what stands there, if anything. */
    private Map<List<String>, String> matching(String database, String table) {
        List<String> pattern = sink.settings.tableName(config, database, table);
        List<String> schema = pattern.subList(0, pattern.size() - 1);
        Pattern names = Pattern.compile(
                Pattern.quote(pattern.get(schema.size())).replace(MARK, "\\E(.+)\\Q") + "()", Pattern.DOTALL);
        Map<List<String>, String> found = new LinkedHashMap<>();
        for (String neighbour : sink.neighbours(pattern)) {
            Matcher name = names.matcher(neighbour);
            if (name.matches()) {
                found.put(Stream.concat(schema.stream(), Stream.of(neighbour)).toList(), name.group(1));
            }
        }
        return found;
    }

    private boolean hasTenants(List<String> name) {
        return sink.columns(name).stream().anyMatch(column -> column.name().equals(Names.DATABASE));
    }

    /** A tenant's table may be shared, so only its own rows go. */
    private List<TableReport> strays(List<String> name, String table, @Nullable String tenant, String reason) {
        long rows = sink.count(name, tenant);
        String sql = (tenant == null ? "DROP TABLE " : "DELETE FROM ")
                + sink.quote(name)
                + sink.settings.dialect.where(tenant);
        return rows == 0 ? List.of() : List.of(report(table, tenant, rows, reason, sql));
    }

    private static TableReport report(String table, @Nullable String tenant, long rows, String reason, String sql) {
        return new TableReport(
                tenant,
                table,
                0,
                TableReport.Keys.NONE,
                new TableReport.Keys(rows, List.of()),
                TableReport.Keys.NONE,
                List.of(new TableReport.Advice(reason + " Remove it, unless another connector sends it.", sql + ";")));
    }
}
