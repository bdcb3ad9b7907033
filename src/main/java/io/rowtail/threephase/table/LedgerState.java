package io.rowtail.threephase.table;

import static java.util.stream.Collectors.toMap;

import io.rowtail.RowtailException;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * How far a database has come. Read and write it inside a transaction.
 *
 * @param stream shared by a source and its replicas
 * @param number of the latest changeset or checkpoint
 * @param content names what phase 2 holds once that changeset is settled. It is random, so that two histories which
 *     use one number, as after a restore from backup, are told apart.
 * @param base the content to which that changeset applies
 * @param tables those in the changeset, until it is settled
 */
public record LedgerState(UUID stream, long number, UUID content, UUID base, Step step, List<String> tables) {
    private static final String FORMAT = "1";
    private static final String SECTION = "state";
    private static final String TABLES_SECTION = "changeset";

    public enum Step {
        /** No changeset is open. Any phase 1 rows are unsent, and newer rows may replace them. */
        SETTLED,
        /** Phase 1 is the changeset. A consumer may have it, so it must not change. */
        SEALED,
        /** The changeset is delivered, and partly moved to phase 2. */
        DELIVERED,
        /** The database is a replica, and has only phase 2. */
        REPLICA
    }

    static LedgerState initial() {
        UUID stream = UUID.randomUUID();
        return new LedgerState(stream, 0, stream, stream, Step.SETTLED, List.of());
    }

    public static LedgerState read(Ledger ledger) {
        Map<String, String> entries = ledger.get(SECTION);
        if (!FORMAT.equals(entries.get("format"))) {
            throw new RowtailException(
                    "The table %s in %s has format %s, and this Rowtail reads format %s. Upgrade Rowtail."
                            .formatted(Ledger.TABLE, ledger.database().file(), entries.get("format"), FORMAT));
        }
        try {
            return new LedgerState(
                    UUID.fromString(entries.getOrDefault("stream", "")),
                    Long.parseLong(entries.getOrDefault("number", "")),
                    UUID.fromString(entries.getOrDefault("content", "")),
                    UUID.fromString(entries.getOrDefault("base", "")),
                    Step.valueOf(entries.getOrDefault("step", "")),
                    List.copyOf(ledger.get(TABLES_SECTION).keySet()));
        } catch (IllegalArgumentException e) {
            throw ledger.damaged(e);
        }
    }

    public void write(Ledger ledger) {
        ledger.put(
                SECTION,
                Map.of(
                        "format", FORMAT, "stream", stream, "number", number, "content", content, "base", base, "step",
                        step));
        ledger.replace(TABLES_SECTION, tables.stream().collect(toMap(name -> name, name -> "")));
    }

    /** Uses up the next number. */
    LedgerState next(UUID nextContent, Step nextStep, List<String> nextTables) {
        return new LedgerState(stream, number + 1, nextContent, content, nextStep, nextTables);
    }

    public LedgerState at(Step nextStep) {
        return new LedgerState(
                stream, number, content, base, nextStep, nextStep == Step.DELIVERED ? tables : List.of());
    }

    /** What phase 2 holds, or will hold once a delivered changeset is settled. */
    public UUID stable() {
        return step == Step.SEALED ? base : content;
    }
}
