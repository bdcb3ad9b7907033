package io.rowtail.capture.inspection;

import io.rowtail.capture.decoding.ShownChanges;
import io.rowtail.capture.engine.Engine;
import io.rowtail.capture.engine.PrivateCopy;
import io.rowtail.capture.stream.ChangeFilter;
import io.rowtail.capture.stream.StoreOptions;
import io.rowtail.diff.Change;
import io.rowtail.diff.ChangeSink;
import io.rowtail.diff.DiffScope;
import io.rowtail.diff.Differ;
import io.rowtail.diff.SpillSpace;
import io.rowtail.diff.Step;
import io.rowtail.format.PageList;
import io.rowtail.live.FrozenDatabase;
import io.rowtail.live.StableVersion;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;

/** {@code Databases.diff}, with all that a stream's filter can ask for. */
public final class DatabaseDiff {
    private static final int CHUNK_BYTES = 256 << 10;

    private DatabaseDiff() {}

    /** Compares in place. If the {@link ProvenOutput} asks for it, it begins again from a private copy. */
    public static void run(Path before, Path after, ChangeFilter filter, Consumer<Change> changes) {
        Set<Path> copied = new HashSet<>();
        while (true) {
            try (StableVersion old = copied.contains(before) ? PrivateCopy.of(before) : FrozenDatabase.open(before);
                    StableVersion fresh = copied.contains(after) ? PrivateCopy.of(after) : FrozenDatabase.open(after)) {
                ProvenOutput output = new ProvenOutput(List.of(old, fresh), changes);
                try {
                    output.check();
                    compare(old, fresh, filter, output::add);
                    output.flush();
                    return;
                } catch (RuntimeException e) {
                    if (output.asksForCopy(fresh)) {
                        copied.add(after);
                    } else if (output.asksForCopy(old)) {
                        copied.add(before);
                    } else {
                        output.flush();
                        throw e;
                    }
                }
            }
        }
    }

    private static void compare(StableVersion old, StableVersion fresh, ChangeFilter filter, Consumer<Change> changes) {
        Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
        SpillSpace spill =
                new SpillSpace(temporary, StoreOptions.DEFAULT_DISK_RESERVE_BYTES, Engine.SHARED.sortBudget());
        CompletableFuture<PageList> changed = CompletableFuture.supplyAsync(() -> differingPages(old, fresh));
        try {
            Differ differ = new Differ(
                    old,
                    DiffScope.of(
                            filter.tables(),
                            (was, now) -> filter.selection().filter(now.name()).readsAlike(was, now)),
                    spill,
                    Engine.SHARED.layouts());
            differ.index().finish();
            compare(differ, old, fresh, changed.join(), filter, changes);
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        } finally {
            changed.exceptionally(failure -> new PageList()).join();
        }
    }

    private static void compare(
            Differ differ,
            StableVersion old,
            StableVersion fresh,
            PageList changed,
            ChangeFilter filter,
            Consumer<Change> changes) {
        ShownChanges view = new ShownChanges(differ, filter, Path.of(fresh.name()), false, change -> change);
        ChangeSink out = (change, section, index) -> changes.accept(change);
        ChangeSink sink = (change, section, index) -> {
            if (section > 0) {
                view.objects.drainTo(out);
            }
            Change shown = view.show(change);
            if (shown != null && filter.changes().test(shown)) {
                changes.accept(shown);
            }
        };
        try (Step work = view.next(old, fresh, changed, sink, () -> view.objects.follow(changed, true))) {
            while (view.advance(work)) {}
        }
        view.objects.drainTo(out);
    }

    private static PageList differingPages(StableVersion old, StableVersion fresh) {
        int size = old.pageSize();
        int common = size == fresh.pageSize() ? Math.min(old.pageCount(), fresh.pageCount()) : 0;
        PageList pages = new PageList();
        byte[] was = new byte[CHUNK_BYTES];
        byte[] now = new byte[CHUNK_BYTES];
        for (int done = 0; done < common; ) {
            int count = Math.min(CHUNK_BYTES / size, common - done);
            old.read(done + 1, count, was);
            fresh.read(done + 1, count, now);
            for (int at = 0; at < count * size; at += size) {
                done++;
                if (!Arrays.equals(was, at, at + size, now, at, at + size)) {
                    pages.add(done);
                }
            }
        }
        for (int page = common + 1; page <= old.pageCount(); page++) {
            pages.add(page);
        }
        return pages;
    }
}
