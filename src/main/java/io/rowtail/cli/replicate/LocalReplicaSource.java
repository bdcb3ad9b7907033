package io.rowtail.cli.replicate;

import io.rowtail.RowtailException;
import io.rowtail.capture.Databases;
import io.rowtail.capture.inspection.DatabaseGlob;
import io.rowtail.capture.inspection.DatabaseSchema;
import io.rowtail.capture.stream.StreamOptions;
import io.rowtail.cli.output.ProgressLine;
import io.rowtail.cli.source.StateDirectory;
import io.rowtail.contract.Contract;
import io.rowtail.contract.ContractFile;
import io.rowtail.replica.LiveReplica;
import io.rowtail.replica.ReplicaPath;
import io.rowtail.selection.Selection;
import io.rowtail.support.Names;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Files on this host, which the command records itself.
 *
 * @param glob null for one database, whose name is then its path
 */
record LocalReplicaSource(
        ReplicateCommand command, @Nullable DatabaseGlob glob, ProgressLine progress) implements ReplicaSource {
    @Override
    public List<String> databases() {
        if (glob == null) {
            return List.of(command.source());
        }
        Predicate<DatabaseGlob.Match> hasReplica =
                match -> Files.exists(command.target().resolve(match.path()));
        return glob.scan(Optional.ofNullable(command.from.state), hasReplica).stream()
                .map(DatabaseGlob.Match::path)
                .toList();
    }

    @Override
    public String describe(String database) {
        return glob == null ? database : glob.root().resolve(database).toString();
    }

    @Override
    public void checkSelection(List<String> databases) {
        command.selection.check(query -> DatabaseSchema.check(
                databases,
                name -> DatabaseSchema.of(Databases.checkCapturable(Path.of(describe(name)))),
                glob != null,
                query));
    }

    @Override
    public ReplicaFeed open(String name, Path file) {
        Path database = Databases.locate(Path.of(describe(name)));
        if (glob != null
                && (glob.leadsOut(database) || database.startsWith(StateDirectory.realPath(command.target())))) {
            throw new RowtailException("It leads to %s, which is no source. Remove the link.".formatted(database));
        }
        ReplicaPath path = ReplicaPath.check(file, database);
        String owner = StateDirectory.REPLICA_OWNER + path.file();
        Path state = command.from.state == null || glob == null
                ? command.from.state
                : command.from.state.resolve(Names.flatten(name));
        Predicate<String> isTaken =
                store -> state == null && StateDirectory.isAnothers(Databases.defaultStore(database, store), owner);
        Map<String, String> settings = command.selection.settings();
        LiveReplica replica = new LiveReplica(
                path,
                List.of(Selection.digestOfHiding(settings), Selection.digest(settings)),
                () -> path.subscription("", isTaken),
                progress::say,
                glob != null);
        return new ReplicaFeed(file, replica, (start, wakeUp) -> {
            Path store = StateDirectory.realPath(
                    state != null ? state : Databases.defaultStore(database, replica.subscription()));
            if (path.file().startsWith(store)) {
                throw new RowtailException(
                        "The replica cannot be inside its store. Give --state a directory of its own.");
            }
            if (start.position() == null) {
                StateDirectory.refuseOthers(store, owner);
            }
            replica.attach(store.toString());
            Selection selection = command.selection.selection(
                    contract(store),
                    () -> databases().stream().map(this::describe).map(Path::of).toList());

            StreamOptions options =
                    ReplicaFeed.settings(settings).under(selection).from(start, wakeUp);
            return StateDirectory.follow(database, command.from.storage(store, progress), options, owner);
        });
    }

    /** The replicas of one directory share it. */
    private Contract contract(Path store) {
        if (command.from.state != null) {
            return ContractFile.in(command.from.state, "replicate");
        }
        return glob == null
                ? ContractFile.in(store.resolveSibling(""), String.valueOf(store.getFileName()))
                : ContractFile.in(
                        glob.root(), StateDirectory.REPLICA_OWNER + StateDirectory.realPath(command.target()));
    }
}
