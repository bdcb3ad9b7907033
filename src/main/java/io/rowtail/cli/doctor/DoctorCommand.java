package io.rowtail.cli.doctor;

import static java.util.Objects.requireNonNull;

import io.rowtail.RetriableException;
import io.rowtail.RowtailException;
import io.rowtail.capture.DatabaseInfo;
import io.rowtail.capture.Databases;
import io.rowtail.capture.inspection.DatabaseGlob;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.cli.output.ProgressLine;
import io.rowtail.cli.output.Subcommand;
import io.rowtail.cli.source.ConnectorJson;
import io.rowtail.contract.Contract;
import io.rowtail.contract.ContractFile;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import io.rowtail.support.Names;
import io.rowtail.typing.ColumnTypes;
import io.rowtail.typing.TypeRules;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Says whether capture will work, and what the connector would make of each table. It changes nothing. */
@Command(name = "doctor", description = "Check every row of a database, and show its topics, keys and types.")
public final class DoctorCommand extends Subcommand {
    @Parameters(paramLabel = "DB", arity = "0..1", description = "The database file.")
    private @Nullable Path database;

    @Option(names = "--glob", paramLabel = "PATTERN", description = "Check all matching databases, as one fleet.")
    private @Nullable String glob;

    @Option(names = "--config", paramLabel = "FILE", description = "Go by the settings in a connector's JSON.")
    private @Nullable Path config;

    @Option(names = "--exit-code", description = "Exit with 1 for a warning too, not only for a problem.")
    private boolean failsOnWarnings;

    @Option(names = "--topic-prefix", paramLabel = "PREFIX", description = "The connector's topic.prefix.")
    private @Nullable String prefix;

    @Option(names = "--state", paramLabel = "DIR", description = "Where the store will be, if not beside the database.")
    private @Nullable Path state;

    private boolean healthy = true;

    @Override
    public Integer call() {
        ConnectorSettings settings = new ConnectorSettings(
                config == null ? Map.of() : ConnectorJson.read(config).settings());
        settings.unfilled().forEach(name -> print("Not checked, as only the worker can fill it in: " + name));
        settings.mistakes().forEach(mistake -> printCheck(FileChecks.PROBLEM + mistake));
        boolean isWarned = healthy && diagnose(settings);
        print("");
        if (!healthy) {
            print("Capture will not work until the problems above are fixed.");
        } else if (isWarned) {
            print(
                    "Capture will start, but see the warnings: it or a sink may stop, or get other types than you expect.");
        } else {
            print("Capture will work.");
        }
        return healthy && !(failsOnWarnings && isWarned) ? 0 : 1;
    }

    /** Checks the files and their rows. Returns whether there was a warning. */
    private boolean diagnose(ConnectorSettings settings) {
        takeDefaults(settings);
        ColumnTypes.Policy policy = settings.policy();
        DatabaseGlob fleet = glob == null ? null : DatabaseGlob.parse(glob);
        List<DatabaseInfo> databases = checkFiles(fleet, policy.selection(), settings);
        TypeReport report = new TypeReport(policy.selection(), this::print);
        if (!databases.isEmpty()) {
            Path home = state != null
                    ? state
                    : fleet != null
                            ? fleet.root()
                            : Databases.defaultStores(databases.get(0).file());
            Optional<Contract> contract = contract(home, settings);
            List<String> mistakes = DatabaseSchema.read(databases, DatabaseSchema::of, fleet != null)
                    .map(settings::mistakes)
                    .orElse(List.of());
            // A connector that has run with a name goes on after it is dropped.
            if (contract.isPresent() || mistakes.isEmpty()) {
                report.warnings.addAll(mistakes);
                examine(databases, policy, contract.orElseGet(Contract::inMemory), settings, report);
            } else {
                mistakes.forEach(mistake -> printCheck(FileChecks.PROBLEM + mistake));
            }
        }
        printSection(List.of(), report.warnings.stream().map(warning -> "WARNING  " + warning));
        printSection(
                List.of("Suggested settings. Check them against what your application means:"),
                report.suggestions(settings.get(TypeRules.SETTING).orElse("")).stream()
                        .map(setting -> "  " + setting));
        return !report.warnings.isEmpty();
    }

    /** The options go before the connector's settings. The files of an agent are on another host. */
    private void takeDefaults(ConnectorSettings settings) {
        if (database == null && glob == null && settings.get("database.url").isEmpty()) {
            database = settings.get("database.path").map(Path::of).orElse(null);
            glob = settings.get("database.glob").orElse(null);
        }
        require(
                (database == null) != (glob == null),
                "Give one of DB, --glob, and a --config that names files on this host.");
        state = state != null ? state : settings.get("state.dir").map(Path::of).orElse(null);
        prefix = prefix != null ? prefix : settings.get("topic.prefix").orElse("<prefix>");
    }

    /** Of a fleet it prints only what is amiss. Returns the databases that can be read. */
    private List<DatabaseInfo> checkFiles(
            @Nullable DatabaseGlob fleet, Selection selection, ConnectorSettings settings) {
        if (fleet == null) {
            DatabaseInfo info = Databases.inspect(requireNonNull(database));
            new FileChecks(state, selection, this::printCheck).run(info);
            return List.of(info);
        }
        List<DatabaseGlob.Match> matches =
                Files.isDirectory(fleet.root()) ? fleet.scan(Optional.ofNullable(state), match -> false) : List.of();
        printCheck((matches.isEmpty() ? FileChecks.PROBLEM : FileChecks.OK)
                + "%d files match %s".formatted(matches.size(), glob));
        List<DatabaseInfo> readable = new ArrayList<>();
        for (DatabaseGlob.Match match : matches) {
            if (settings.excludes(match.path())) {
                continue;
            }
            try {
                DatabaseInfo info = Databases.inspect(match.file());
                new FileChecks(state, selection, line -> printIfAmiss(line, match)).run(info);
                readable.add(info);
            } catch (RowtailException e) {
                printCheck(FileChecks.PROBLEM + e.getMessage());
            }
        }
        return readable;
    }

    /** That of the connector in the settings, or else of the first that has run here. */
    private Optional<Contract> contract(Path home, ConnectorSettings settings) {
        Path folder = home.resolve(ContractFile.FOLDER);
        Optional<String> name = settings.name()
                .or(() -> Stream.ofNullable(folder.toFile().list())
                        .flatMap(Stream::of)
                        .filter(file -> !file.startsWith("."))
                        .sorted()
                        .findFirst());
        Optional<ContractFile> found = name.map(connector -> ContractFile.in(home, connector))
                .filter(contract -> Files.isReadable(contract.file()));
        found.ifPresent(contract ->
                print(FileChecks.OK + "Showing the types that %s has chosen".formatted(name.orElseThrow())));
        return found.map(Contract.class::cast);
    }

    private void examine(
            List<DatabaseInfo> databases,
            ColumnTypes.Policy policy,
            Contract contract,
            ConnectorSettings settings,
            TypeReport report) {
        Map<Table, RowFindings> findings;
        try (ProgressLine progress = new ProgressLine()) {
            TableExamination examination = new TableExamination(databases, policy, contract, progress);
            findings = examination.run(settings.recordMaxBytes());
            report.warnings.addAll(examination.differences());
            examination.unread.values().forEach(cause -> {
                if (cause instanceof RetriableException) {
                    report.warnings.add("Its rows are not checked: " + cause.getMessage());
                } else {
                    printCheck(FileChecks.PROBLEM + cause.getMessage());
                }
            });
        }
        String delimiter = settings.get("topic.delimiter").orElse(".");
        findings.forEach((table, found) ->
                report.describe(table, Names.topic(String.valueOf(prefix), delimiter, table.name()), found));
        report.describeLeftOut(
                databases.stream()
                        .flatMap(info -> info.tables().stream())
                        .distinct()
                        .toList(),
                settings.secrets());
    }

    private void printSection(List<String> heading, Stream<String> lines) {
        List<String> all = lines.toList();
        if (!all.isEmpty()) {
            print("");
            heading.forEach(this::print);
            all.forEach(this::print);
        }
    }

    private void printIfAmiss(String line, DatabaseGlob.Match match) {
        if (!line.startsWith(FileChecks.OK)) {
            printCheck(line + " (" + match.path() + ")");
        }
    }

    private void printCheck(String line) {
        healthy &= !line.startsWith(FileChecks.PROBLEM);
        print(line);
    }
}
