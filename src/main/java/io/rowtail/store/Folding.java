package io.rowtail.store;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.function.BooleanSupplier;

/**
 * Moves commits from a store's journal into its base, and keeps the {@link Manifest} true meanwhile. A fold notes its
 * target first and only overwrites, so after a crash it is simply run again. For one thread at a time.
 */
final class Folding {
    private final Disk disk;
    private final BaseCopy baseCopy;
    private final Journal journal;
    private final Versions versions;

    private volatile Manifest manifest;

    Folding(Disk disk, BaseCopy baseCopy, Journal journal, Versions versions, Manifest manifest) {
        this.disk = disk;
        this.baseCopy = baseCopy;
        this.journal = journal;
        this.versions = versions;
        this.manifest = manifest;
    }

    Manifest manifest() {
        return manifest;
    }

    /** A fold that was cut short may have torn pages, which it mends unchecked. That must not pass for a cure of damage. */
    void recover(Commit base) throws IOException {
        disk.syncDirectory(); // A killed process may have renamed the manifest and no more.
        journal.recover(base);
        if (manifest.foldingTo() >= 0) {
            fold(versions.read(base, manifest.foldingTo(), disk.list().contains(Store.DAMAGED)), () -> false);
        } else if (baseCopy.size() < BaseCopy.bytesFor(base.pageCount(), base.pageSize())) {
            throw new StoreLostException(disk.directory().toString(), "has a base copy that is missing or cut short");
        }
    }

    void finishCopy(Commit first, BooleanSupplier cancelled) throws IOException {
        // Every page in that commit starts from a whole record, so nothing is read through this stand-in.
        Commit nothing = new Commit(-1, Commit.Kind.MARKER, 0, first.log(), first.pageSize(), 0, Journal.START);
        fold(versions.read(nothing, first.number(), true), cancelled);
    }

    void foldTo(long number, BooleanSupplier cancelled) throws IOException {
        synchronized (versions) {
            Commit base = requireNonNull(baseCopy.commit());
            if (number > base.number()) {
                save(manifest.withBase(base, number));
                fold(versions.read(base, number, true), cancelled);
            }
        }
    }

    private void fold(Version version, BooleanSupplier cancelled) throws IOException {
        Commit target = version.commit();
        if (!version.buildsOnBase()) {
            baseCopy.resize(0, target.pageSize());
        }
        if (baseCopy.overwrite(version, cancelled)) {
            baseCopy.resize(target.pageCount(), target.pageSize());
            baseCopy.sync();
            save(manifest.withBase(target, -1));
            baseCopy.reach(target);
            versions.forgetBefore(target.number());
            journal.discardBefore(target.end());
        }
    }

    void save(Manifest changed) throws IOException {
        changed.write(disk);
        manifest = changed;
    }
}
