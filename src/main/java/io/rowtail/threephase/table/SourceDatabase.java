package io.rowtail.threephase.table;

import static io.rowtail.threephase.table.PhasedTable.NEW;
import static io.rowtail.threephase.table.PhasedTable.SENDING;
import static java.util.stream.Collectors.joining;

import io.rowtail.RowtailException;
import io.rowtail.support.Sql;
import io.rowtail.threephase.table.LedgerState.Step;
import io.rowtail.threephase.table.SqlSession.Transaction;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;

/**
 * The steps that write to the application's database. Each method is one transaction, and checks the state inside it,
 * so a crash or a second Rowtail can come between any two.
 *
 * <p>A small changeset takes one call of {@link #seal} and one of {@link #settle}. A large one takes several of each,
 * with a pause between them in which the application gets the lock. Every row's lowest phase is right
 * throughout.
 */
public final class SourceDatabase {
    private static final System.Logger LOG = System.getLogger(SourceDatabase.class.getName());
    private static final String SETUP = "rowtail three-phase setup DB TABLE";
    private static final int BATCH_ROWS = 64;

    private final SqlSession database;
    private final Ledger ledger;
    private final PhasedCatalog catalog;
    private final Registry registry;
    private final Pace pace;
    private List<String> reported = List.of();

    /** How many more rows may be staged in turns. Without a limit, a fast enough application would never be caught. */
    private long allowance;

    private boolean staging;

    public SourceDatabase(SqlSession database, Pace pace) {
        this.database = database;
        ledger = new Ledger(database);
        catalog = new PhasedCatalog(database);
        registry = new Registry(ledger);
        this.pace = pace;
    }

    public SqlSession database() {
        return database;
    }

    public Ledger ledger() {
        return ledger;
    }

    public PhasedCatalog catalog() {
        return catalog;
    }

    public Pace pace() {
        return pace;
    }

    /** Adds the ledger and brings the {@link Registry} up to date, as a table that was made by hand needs. */
    public LedgerState prepare() {
        if (!database.read(this::prepared)) {
            try (Transaction transaction = database.write()) {
                adopt();
                transaction.commit();
            }
        }
        return database.read(this::state);
    }

    /** The work of {@link #prepare}, inside the caller's transaction. */
    void adopt() {
        checkTables();
        catalog.tables().values().forEach(this::register);
    }

    /** Call inside a transaction. */
    void register(PhasedTable table) {
        if (!ledger.exists()) {
            ledger.create();
            LedgerState.initial().write(ledger);
        }
        registry.register(table);
    }

    /** Also logs the tables that are passed over, when they change. Call inside a transaction. */
    public void checkTables() {
        Map<String, PhasedTable> tables = catalog.tables();
        List<String> passedOver = catalog.passedOver();
        if (tables.isEmpty()) {
            throw new RowtailException("%s has no three-phase table. %s"
                    .formatted(
                            database.file(),
                            passedOver.isEmpty() ? "Convert one with: " + SETUP : describe(passedOver)));
        }
        if (!passedOver.isEmpty() && !passedOver.equals(reported)) {
            LOG.log(System.Logger.Level.WARNING, () -> database.file() + ": " + describe(passedOver));
        }
        reported = passedOver;
        tables.keySet().forEach(table -> PhasedCatalog.refuseUniqueIndexes(database, table));
    }

    private static String describe(List<String> passedOver) {
        return ("Passing over %s: a table with the columns phase and deleted is left alone unless it is registered."
                        + " If the application writes it as a three-phase table, register it with: %s")
                .formatted(passedOver.stream().map(Sql::quote).collect(joining(", ")), SETUP);
    }

    /** Call inside a transaction. */
    public LedgerState state() {
        LedgerState state = LedgerState.read(ledger);
        if (state.step() == Step.REPLICA) {
            throw new RowtailException("%s is a replica. Give the application's database.".formatted(database.file()));
        }
        return state;
    }

    /** Whether {@link #seal} has rows to take. It needs no write lock. */
    public boolean hasWork() {
        return staging || checkUnsettled() > 0;
    }

    /** Step 1: moves phase 0 to phase 1, and numbers the changeset in the transaction that moves the last row. */
    public LedgerState seal() {
        try (Transaction transaction = database.write()) {
            LedgerState state = state();
            if (state.step() == Step.SETTLED) {
                staging = !promote(
                        catalog.tables().values(),
                        NEW,
                        allowance > 0 ? pace.turn().toNanos() : Long.MAX_VALUE);
                if (!staging) {
                    state = state.next(
                            UUID.randomUUID(),
                            Step.SEALED,
                            List.copyOf(catalog.tables().keySet()));
                    state.write(ledger);
                }
            }
            transaction.commit();
            return state;
        }
    }

    /** Step 3, for a changeset that is durably delivered: moves phase 1 to phase 2. True once nothing is left. */
    public boolean settle(LedgerState changeset) {
        try (Transaction transaction = database.write()) {
            LedgerState state = state();
            boolean done = state.number() != changeset.number()
                    || !state.content().equals(changeset.content())
                    || state.step() == Step.SETTLED;
            if (!done) {
                done = promote(tablesOf(state), SENDING, pace.turn().toNanos());
                state.at(done ? Step.SETTLED : Step.DELIVERED).write(ledger);
            }
            transaction.commit();
            return done;
        }
    }

    /**
     * Leaves each row's latest version, unless deleted, in phase 2. That hides unsent changes, so it takes a number.
     */
    public LedgerState compact() {
        checkUnsettled();
        try (Transaction transaction = database.write()) {
            LedgerState state = state();
            promote(tablesOf(state), SENDING, Long.MAX_VALUE);
            Collection<PhasedTable> tables = catalog.tables().values();
            boolean hides = tables.stream().anyMatch(table -> table.countUnsettled() > 0);
            promote(tables, NEW, Long.MAX_VALUE);
            promote(tables, SENDING, Long.MAX_VALUE);
            state = state.next(hides ? UUID.randomUUID() : state.content(), Step.SETTLED, List.of());
            state.write(ledger);
            transaction.commit();
            return state;
        }
    }

    /** The changeset's tables that still exist. Call inside a transaction. */
    public List<PhasedTable> tablesOf(LedgerState changeset) {
        return changeset.tables().stream()
                .map(catalog.tables()::get)
                .filter(Objects::nonNull)
                .toList();
    }

    private boolean prepared() {
        checkTables();
        if (ledger.exists()) {
            state(); // Refuses a replica, or a newer format, before anything is written.
        }
        return registry.isCurrent(catalog.tables().values());
    }

    private long checkUnsettled() {
        long rows = database.read(() -> {
            catalog.tables().values().forEach(PhasedTable::check);
            return catalog.tables().values().stream()
                    .mapToLong(PhasedTable::countUnsettled)
                    .sum();
        });
        allowance = 2 * rows;
        return rows;
    }

    /** True if the phase is now empty. */
    private boolean promote(Collection<PhasedTable> tables, int phase, long nanos) {
        return GuardTriggers.lifted(database, () -> move(tables, phase, nanos));
    }

    private boolean move(Collection<PhasedTable> tables, int phase, long nanos) {
        long start = System.nanoTime();
        boolean moved = false;
        for (PhasedTable table : tables) {
            List<PhasedTable.RowVersion> batch;
            do {
                batch = table.versions(phase, null, BATCH_ROWS);
                for (PhasedTable.RowVersion version : batch) {
                    if (moved && System.nanoTime() - start >= nanos) {
                        return false;
                    }
                    table.promote(version, phase);
                    allowance--;
                    moved = true;
                }
            } while (!batch.isEmpty());
        }
        return true;
    }
}
