package io.rowtail.store;

import io.rowtail.format.PageList;
import java.util.function.BooleanSupplier;

/**
 * Moves through a store's commits, and shows the database before and after each.
 *
 * <p>Not thread-safe. A fold may run meanwhile, up to the commit before the current one.
 */
public final class Replay {
    private final JournalReader cursor;
    private final PageReader reader;
    private final PageList changed = new PageList();
    private final Version before;
    private final Version after;
    private final BooleanSupplier isOnlyReader;
    private boolean atCommit = true;

    /**
     * Both versions start where the cursor is, and read through the reader.
     *
     * @param isOnlyReader whether nobody else will need the pages that this one has left behind. The cache then lets them
     *     go, so that a slow writer's pages die young and the heap stays small.
     */
    Replay(JournalReader cursor, PageReader reader, Version before, Version after, BooleanSupplier isOnlyReader) {
        this.cursor = cursor;
        this.reader = reader;
        this.before = before;
        this.after = after;
        this.isOnlyReader = isOnlyReader;
    }

    /** The commit that was read last, or the one at which it starts. */
    public Commit commit() {
        return after.commit();
    }

    public Version before() {
        return before;
    }

    public Version after() {
        return after;
    }

    /** The version of {@link #commit}, even while the next one is being read. */
    public Version current() {
        return atCommit ? after : before;
    }

    /** The pages that the last commit wrote. */
    public PageList changed() {
        return changed;
    }

    /** Whether a durable commit lies ahead. */
    public boolean hasNext() {
        return cursor.hasDurable();
    }

    /** Reads one record, and returns whether it ended a commit. Until it has, only {@link #current} can be used. */
    public boolean advance() {
        if (atCommit) {
            boolean isAlone = isOnlyReader.getAsBoolean();
            for (int i = 0; i < changed.size(); i++) {
                if (isAlone) {
                    before.uncache(changed.get(i));
                }
                before.put(changed.get(i), after.address(changed.get(i)));
            }
            changed.clear();
            before.reach(after.commit());
        }
        return extend();
    }

    /** As {@link #advance}, but {@link #before} stays, and {@link #changed} grows: several commits count as one. */
    public boolean extend() {
        long address = cursor.address();
        JournalRecord record = cursor.nextDurable();
        atCommit = record.page() == 0;
        if (atCommit) {
            after.reach(record.commit());
        } else {
            if (after.address(record.page()) < before.commit().end()) {
                changed.add(record.page());
            }
            after.put(record.page(), address);
        }
        return atCommit;
    }

    /** A replay that goes on from the current commit by itself, on the same thread. */
    public Replay fork() {
        return new Replay(cursor.copy(), reader, after.copy(reader), after.copy(reader), () -> false);
    }

    /** Frees what only a busy store needs. */
    public void rest() {
        cursor.rest();
        reader.rest();
    }
}
