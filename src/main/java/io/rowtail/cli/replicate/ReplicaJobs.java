package io.rowtail.cli.replicate;

import io.rowtail.RowtailException;
import io.rowtail.cli.command.StopSignal;
import io.rowtail.cli.output.ProgressLine;
import io.rowtail.support.LastProblem;
import io.rowtail.support.Threads;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Function;

/** Keeps a {@link ReplicaJob} for each of a source's databases, as they come and go. For the command's own thread. */
final class ReplicaJobs {
    private static final int THREADS = 4;
    private static final long TICK_MILLIS = 100;
    private static final int TICKS_PER_LISTING = 10;
    /** Bounds what idle replicas cost, however many there are. */
    private static final int WAKE_UPS_PER_TICK = 10;

    private final ReplicaSource source;
    private final Function<String, Path> places;
    private final ReplicaJob.Mode mode;
    private final ProgressLine progress;
    private final Executor threads = Threads.pool("rowtail-replica", THREADS);
    private final Map<String, ReplicaJob> jobs = new LinkedHashMap<>();
    private final LastProblem listingProblem = new LastProblem();
    private boolean hasFailed;

    /** @param places gives the path of a database's replica */
    ReplicaJobs(ReplicaSource source, Function<String, Path> places, ReplicaJob.Mode mode, ProgressLine progress) {
        this.source = source;
        this.places = places;
        this.mode = mode;
        this.progress = progress;
    }

    /** Returns whether no failure has ended a job. */
    boolean run(List<String> databases, StopSignal stop) throws InterruptedException {
        databases.forEach(this::start);
        for (long tick = 1; (mode == ReplicaJob.Mode.FOREVER || !jobs.isEmpty()) && !stop.await(TICK_MILLIS); tick++) {
            removeEnded();
            if (mode == ReplicaJob.Mode.FOREVER && tick % TICKS_PER_LISTING == 0) {
                followListing();
            }
            if (tick % (1 + jobs.size() / WAKE_UPS_PER_TICK) == 0) {
                jobs.values().forEach(ReplicaJob::wake);
            }
            progress.update(jobs.values().stream()
                    .flatMap(job -> job.followed().stream())
                    .toList());
        }
        jobs.values().forEach(ReplicaJob::stop);
        jobs.values().forEach(job -> job.end.join());
        removeEnded();
        return !hasFailed;
    }

    private void start(String database) {
        ReplicaJob job = new ReplicaJob(
                wakeUp -> source.open(database, places.apply(database), wakeUp),
                source.describe(database),
                mode,
                threads,
                progress);
        jobs.put(database, job);
        job.wake();
    }

    private void removeEnded() {
        List<ReplicaJob> ended =
                jobs.values().stream().filter(job -> job.end.isDone()).toList();
        jobs.values().removeAll(new HashSet<>(ended));
        for (ReplicaJob job : ended) {
            job.end.join().ifPresent(failure -> {
                hasFailed = true;
                progress.say(failure);
            });
        }
    }

    private void followListing() {
        Set<String> listed;
        try {
            listed = new HashSet<>(source.databases());
            listingProblem.clear();
        } catch (RowtailException e) {
            if (listingProblem.set(e.getMessage())) {
                progress.say("Cannot look for new databases. " + e.getMessage());
            }
            return;
        }
        jobs.forEach((database, job) -> {
            if (!listed.remove(database) && job.stop()) {
                progress.say(source.describe(database) + " is gone. Its replica stays as it is.");
            }
        });
        listed.forEach(this::start);
    }
}
