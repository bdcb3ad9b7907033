package io.rowtail.capture.decoding;

import io.rowtail.diff.Differ;
import io.rowtail.diff.SpillSpace;
import io.rowtail.diff.Step;
import io.rowtail.diff.ValueMoves;
import io.rowtail.format.Image;
import io.rowtail.schema.Catalog;
import io.rowtail.selection.DatabaseVersion;
import io.rowtail.selection.HidingGuard;
import org.jspecify.annotations.Nullable;

/** Takes the guard of hidden data through a commit's change of the schema, before any of the commit's changes. */
public final class GuardedMigration {
    private GuardedMigration() {}

    /**
     * Returns all the work for the commit to which the differ has just moved from an earlier version.
     *
     * @param changes the differ's own work
     * @param guard null if nothing is hidden
     * @param onceGuarded runs when the guard is at the new version, which may be at once
     */
    public static Step before(
            Step changes,
            @Nullable HidingGuard guard,
            Image old,
            Catalog was,
            Differ differ,
            SpillSpace spill,
            Runnable onceGuarded) {
        if (guard == null || was.equals(differ.catalog())) {
            onceGuarded.run();
            return changes;
        }
        DatabaseVersion next = DatabaseVersion.of(differ.catalog());
        return new ValueMoves(guard.displacedBy(next), spill).search(old, was, differ, changes, moves -> {
            guard.migrate(next, moves);
            onceGuarded.run();
        });
    }
}
