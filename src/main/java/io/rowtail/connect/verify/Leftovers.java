package io.rowtail.connect.verify;

import io.rowtail.RowtailException;
import io.rowtail.connect.config.ConnectorConfig;
import io.rowtail.connect.config.NamedDatabase;
import io.rowtail.support.Names;
import io.rowtail.support.Sql;
import io.rowtail.typing.AgreedTypes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the rows in the sink that no table of the source answers for: those of tenants and of tables that are gone. */
final class Leftovers {
    /** Stands for a table's name, and is changed by no escaping or folding of case. */
    private static final String MARK = "0mark0";

    private final ConnectorConfig config;
    private final SinkDatabase sink;
    /** Each table of the sink that has been compared, with one of its checks. */
    private final Map<List<String>, TableCheck> compared = new LinkedHashMap<>();

    private final Set<String> tenants = new HashSet<>();
    private final Set<String> sourceTables = new HashSet<>();
    private final Set<String> topics = new HashSet<>();

    Leftovers(ConnectorConfig config, SinkDatabase sink) {
        this.config = config;
        this.sink = sink;
    }

    void note(SourceReading source, List<TableCheck> checks) {
        tenants.add(source.database.name());
        source.tableNames.forEach(table -> sourceTables.add(Sql.foldCase(table)));
        for (TableCheck check : checks) {
            String other = compared.computeIfAbsent(check.sinkName, name -> check)
                    .table
                    .name();
            if (!other.equals(check.table.name())) {
                throw new RowtailException(
                        "The sink keeps tables %s and %s in one table. Change collection.name.format."
                                .formatted(other, check.table.name()));
            }
            topics.add(check.topic);
        }
    }

    /** Those on which deletes could be on their way. */
    List<String> topics() {
        return List.copyOf(topics);
    }

    List<TableReport> find(Predicate<String> wanted) {
        List<NamedDatabase> databases = config.databases();
        databases.forEach(database -> tenants.add(database.name()));
        List<TableReport> found = new ArrayList<>();
        if (config.isFleet()) {
            compared.forEach((name, check) -> ofTenants(name, check.table.name(), found));
        }
        if (!databases.isEmpty()) {
            ofTables(databases.get(0), wanted, found);
        }
        return found;
    }

    /** Another namespace is another connector's. */
    private void ofTenants(List<String> name, String table, List<TableReport> found) {
        String namespace = config.namespace();
        if (sink.columns(name).isEmpty()) {
            return;
        }
        sink.count(name, true).forEach((tenant, rows) -> {
            if (!tenants.contains(tenant) && (namespace.isEmpty() || tenant.startsWith(namespace + "/"))) {
                found.add(strays(
                        tenant,
                        table,
                        rows,
                        "The database is gone, or is no longer captured.",
                        "DELETE FROM %s WHERE %s;"
                                .formatted(sink.quote(name), sink.settings.dialect.isExactly(Names.DATABASE, tenant))));
            }
        });
    }

    /** The sink's database may have tables of its own, so only those count that the contract has types for. */
    private void ofTables(NamedDatabase database, Predicate<String> wanted, List<TableReport> found) {
        List<String> pattern = sink.settings.tableName(config, database, MARK);
        String[] around = pattern.get(pattern.size() - 1).split(MARK, -1);
        if (around.length != 2) {
            return;
        }
        Pattern names = Pattern.compile(Pattern.quote(around[0]) + "(.+)" + Pattern.quote(around[1]), Pattern.DOTALL);
        AgreedTypes sent = new AgreedTypes(config.contract(database), new AgreedTypes.Cache(false));
        for (String neighbour : sink.neighbours(pattern)) {
            Matcher name = names.matcher(neighbour);
            String table = name.matches() ? name.group(1) : "";
            if (!sourceTables.contains(Sql.foldCase(table)) && wanted.test(table) && sent.has(table)) {
                List<String> sinkName = sink.settings.tableName(config, database, table);
                found.add(strays(
                        null,
                        table,
                        sink.count(sinkName, false).getOrDefault("", 0L),
                        "The source no longer sends this table. Drop it, unless another connector fills it.",
                        "DROP TABLE %s;".formatted(sink.quote(sinkName))));
            }
        }
    }

    private static TableReport strays(@Nullable String tenant, String table, long rows, String reason, String sql) {
        return new TableReport(
                tenant,
                table,
                0,
                TableReport.Keys.NONE,
                new TableReport.Keys(rows, List.of()),
                TableReport.Keys.NONE,
                List.of(new TableReport.Advice(reason, sql)));
    }
}
