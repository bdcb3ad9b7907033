package io.rowtail.agent;

import static java.util.stream.Collectors.toSet;

import io.rowtail.RowtailException;
import io.rowtail.agent.protocol.ApiError;
import io.rowtail.agent.protocol.Messages;
import io.rowtail.capture.engine.EndedStreams;
import io.rowtail.capture.engine.Engine;
import io.rowtail.capture.engine.SharedStores;
import io.rowtail.capture.engine.Subscriber;
import io.rowtail.capture.inspection.PresenceMark;
import io.rowtail.contract.ContractFile;
import io.rowtail.store.Store;
import io.rowtail.store.StoreLostException;
import io.rowtail.support.DurableFiles;
import io.rowtail.support.SharedFile;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListMap;

/** An agent's subscriptions, and its lock on the state directory. Thread-safe. */
final class Subscriptions implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(Subscriptions.class.getName());

    /** A fleet's consumer has one subscription for each database, all of one name. */
    record Key(String name, String database) {
        /** Part of the stored format. */
        String cursor() {
            return name + "/" + database;
        }

        @Override
        public String toString() {
            return "subscription %s of %s".formatted(name, database);
        }
    }

    /** Those that were there at the start. */
    final List<Path> savedStores = new ArrayList<>();

    private final AgentOptions options;
    private final ServedDatabases databases;
    private final ConsumerHiding hiding;
    private final SharedFile lock;
    private final SharedStores stores;
    private final EndedStreams ended;
    private final Map<Key, Subscription> all =
            new ConcurrentSkipListMap<>(Comparator.comparing(Key::name).thenComparing(Key::database));

    Subscriptions(AgentOptions options, ServedDatabases databases, ConsumerHiding hiding) {
        this.options = options;
        this.databases = databases;
        this.hiding = hiding;
        Path state = options.state();
        ended = new EndedStreams(state.resolve(ContractFile.FOLDER));
        try {
            if (Store.isIn(state)) {
                throw new RowtailException(
                        "%s is a single store. Give --state the directory above it.".formatted(state));
            }
            DurableFiles.createPrivateDirectories(state);
            lock = new SharedFile(state.resolve(".agent.lock"), "rw");
            try {
                if (lock.tryLock(0, 1, false) == null) {
                    throw new RowtailException(
                            "Another agent uses %s. Stop it, or choose another state directory.".formatted(state));
                }
                stores = new SharedStores(state, Engine.SHARED);
                load();
            } catch (IOException | RuntimeException e) {
                lock.close();
                throw e;
            }
        } catch (IOException e) {
            throw Store.failure(state, e);
        }
    }

    private void load() throws IOException {
        databases.scan(name -> false);
        SavedStores.find(options.state(), databases).forEach((store, registration) -> {
            Key key = registration.key();
            savedStores.add(store);
            if (all.put(key, subscription(key, registration, store, true)) != null) {
                throw new RowtailException("%s is a second store for the %s. Move one of the two out of %s."
                        .formatted(store, key, options.state()));
            }
        });
        stores.retain(all.keySet().stream().map(Key::cursor).toList());
        scanDatabases();
    }

    private Subscription subscription(Key key, Registration registration, Path store, boolean isSaved) {
        // An earlier release gave each subscription a store of its own, and so does a local connector.
        Subscriber subscriber = Files.exists(store) ? new Subscriber(Engine.SHARED) : stores.subscriber(key.cursor());
        return new Subscription(
                new SubscriptionRecording(registration, subscriber, store, databases, options.limits(), isSaved),
                databases,
                hiding);
    }

    void scanDatabases() {
        databases.scan(subscribed()::contains);
    }

    /** The names of the databases that have a subscription. */
    Set<String> subscribed() {
        return all.keySet().stream().map(Key::database).collect(toSet());
    }

    /** The databases of a name's subscriptions that have been removed. */
    List<String> removed(String name, Grant grant) {
        return all.keySet().stream()
                .filter(key -> key.name.equals(name) && grant.covers(name, key.database))
                .map(Key::database)
                .filter(database -> databases
                        .presence(database, name)
                        .filter(PresenceMark::showsRemoval)
                        .isPresent())
                .toList();
    }

    Messages.Opened open(Key key, Messages.Open asked) {
        Messages.Open request = new Messages.Open(
                asked.settings(),
                asked.consumer(),
                asked.ageMillis(),
                asked.keepsPosition(),
                ended.unlessEnded(asked.position()),
                asked.afresh());
        if (request.settings() != null) {
            SettingsCheck.check(request.settings(), options.limits());
        }
        // Before any wait for a lock.
        long startMillis = System.currentTimeMillis() - request.ageMillis();
        Subscription known = all.get(key);
        return known != null ? known.open(request, startMillis) : create(key, request, startMillis);
    }

    /** One at a time, so that the limit holds. Making a store is quick, as its first copy goes on in the background. */
    private synchronized Messages.Opened create(Key key, Messages.Open request, long startMillis) {
        Subscription known = all.get(key);
        if (known != null) {
            return known.open(request, startMillis);
        }
        Path unusedIfServed = databases.file(key.database);
        if (request.position() != null) {
            throw new StoreLostException("of the " + key, "is missing from " + options.state());
        }
        if (all.size() >= options.limits().subscriptions()) {
            throw ApiError.TOO_MANY.because(
                    "The agent has its limit of %d subscriptions. Drop some, or raise --max-subscriptions."
                            .formatted(options.limits().subscriptions()));
        }
        Registration registration = new Registration();
        registration.name = key.name;
        registration.database = key.database;
        Subscription created = subscription(
                key, registration, options.state().resolve(UUID.randomUUID().toString()), false);
        try {
            Messages.Opened opened = created.open(request, startMillis);
            all.put(key, created);
            return opened;
        } catch (RuntimeException e) {
            created.end(true);
            throw e;
        }
    }

    boolean has(Key key) {
        return all.containsKey(key);
    }

    Subscription get(Key key) {
        Subscription known = all.get(key);
        if (known == null) {
            throw ApiError.NOT_FOUND.because("There is no %s. PUT creates it.".formatted(key));
        }
        return known;
    }

    void drop(Key key) {
        drop(key, get(key));
    }

    private void drop(Key key, Subscription subscription) {
        subscription.drop(ended);
        all.remove(key, subscription);
    }

    int count() {
        return all.size();
    }

    List<Messages.SubscriptionStatus> statuses(Grant grant) {
        return all.entrySet().stream()
                .filter(entry -> grant.covers(entry.getKey().name, entry.getKey().database))
                .map(entry -> entry.getValue().status())
                .toList();
    }

    /** Call it at the start, and then about once a second. */
    void tend() {
        all.forEach((key, subscription) -> attempt(key, () -> {
            if (subscription.isAbandoned()) {
                drop(key, subscription);
                LOG.log(Level.INFO, () -> "Dropped the temporary %s, which nobody reads".formatted(key));
            } else {
                subscription.tend();
            }
        }));
    }

    /** The other subscriptions still have to be looked after. */
    private static void attempt(Key key, Runnable work) {
        try {
            work.run();
        } catch (RowtailException e) {
            LOG.log(Level.WARNING, () -> key + ": " + e.getMessage());
        }
    }

    @Override
    public synchronized void close() throws IOException {
        try (lock) {
            all.forEach((key, subscription) -> attempt(key, () -> subscription.end(false)));
        }
    }
}
