package io.rowtail.connect.config;

import io.rowtail.RowtailException;
import io.rowtail.capture.DatabaseInfo;
import io.rowtail.capture.Databases;
import io.rowtail.capture.inspection.DatabaseGlob;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.capture.inspection.PresenceMark;
import io.rowtail.contract.Contract;
import io.rowtail.contract.ContractFile;
import io.rowtail.schema.Table;
import io.rowtail.selection.NameQuery;
import io.rowtail.support.Names;
import io.rowtail.threephase.ThreePhase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** What a connector's settings mean for files on the worker's host: which there are, and where their state is kept. */
public record LocalSettings(ConnectorConfig config) {

    List<NamedDatabase> databases() {
        if (config.isFleet()) {
            return search(glob -> glob.scan(stateDirectory(), match -> hasStore(database(match))));
        }
        Path file = Path.of(config.getString(Settings.DATABASE_PATH)).toAbsolutePath();
        return List.of(config.databases().named(String.valueOf(file.getFileName()), file));
    }

    List<NamedDatabase> removed() {
        return search(glob -> glob.removed(stateDirectory(), Names.flatten(config.connectorName())));
    }

    private List<NamedDatabase> search(Function<DatabaseGlob, List<DatabaseGlob.Match>> search) {
        DatabaseGlob glob = config.glob().orElseThrow();
        try {
            return search.apply(glob).stream().map(this::database).toList();
        } catch (RowtailException e) {
            throw new RowtailException(
                    ("The directory %s of database.glob is absent or unreadable on this worker. A task must run on the "
                                    + "host that holds its databases: mount the directory on every worker of this "
                                    + "Connect group, give each host a group of its own, or use an agent.")
                            .formatted(glob.root()),
                    e);
        }
    }

    private NamedDatabase database(DatabaseGlob.Match match) {
        return config.databases().named(match.path(), match.file());
    }

    private boolean hasStore(NamedDatabase database) {
        try {
            return database.hasReadableName() && Files.exists(store(database));
        } catch (RowtailException unreadable) {
            return false;
        }
    }

    Optional<Path> stateDirectory() {
        return Optional.ofNullable(config.given().get(Settings.STATE_DIR))
                .map(text -> Path.of(text.strip()).toAbsolutePath());
    }

    /** This connector's part of the state directory: its store, or a fleet's folder of stores. */
    Optional<Path> ownStateDirectory() {
        return stateDirectory().map(directory -> directory.resolve(Names.flatten(config.connectorName())));
    }

    public Path store(NamedDatabase database) {
        return ownStateDirectory()
                .map(directory -> config.isFleet() ? directory.resolve(Names.flatten(database.name())) : directory)
                .orElseGet(() -> database.isRemoved()
                        ? Databases.defaultStores(database.file()).resolve(Names.flatten(config.connectorName()))
                        : Databases.defaultStore(database.file(), config.connectorName()));
    }

    public PresenceMark presence(NamedDatabase database) {
        return new PresenceMark(database.file(), Names.flatten(config.connectorName()));
    }

    /** Where a local fleet's contract is. */
    public Optional<Path> fleetContracts() {
        return config.glob().map(glob -> stateDirectory().orElse(glob.root()).resolve(ContractFile.FOLDER));
    }

    Contract contract() {
        Path directory = stateDirectory()
                .or(() -> config.glob().map(DatabaseGlob::root))
                .orElseGet(() -> store(databases().get(0)).resolveSibling(""));
        return ContractFile.in(directory, config.connectorName());
    }

    DatabaseSchema.Checked check(List<NamedDatabase> databases, NameQuery query) {
        return DatabaseSchema.check(databases, database -> schema(database.file()), config.isFleet(), query);
    }

    private DatabaseSchema schema(Path file) {
        if (!config.isThreePhase()) {
            return DatabaseSchema.of(config.isFleet() ? Databases.inspect(file) : Databases.checkCapturable(file));
        }
        Map<String, String> others = new HashMap<>();
        try {
            DatabaseInfo info = Databases.inspect(file);
            others.putAll(info.refusals());
            for (Table table : info.tables()) {
                others.put(
                        table.name(),
                        table.name() + " is not a three-phase table. Convert it with rowtail three-phase setup.");
            }
        } catch (RowtailException e) {
            // The names only make a message more exact, and a file that this worker follows in three phases is refused.
        }
        return new DatabaseSchema(tables(file), others);
    }

    /** Those that the capture mode can send. */
    List<Table> tables(Path file) {
        return config.isThreePhase()
                ? ThreePhase.tables(file)
                : Databases.inspect(file).tables();
    }
}
