package io.rowtail.cli.replicate;

import io.rowtail.capture.stream.FailurePolicy;
import io.rowtail.capture.stream.StreamRegistry;
import io.rowtail.cli.command.StopSignal;
import io.rowtail.cli.output.ProgressLine;
import io.rowtail.support.Threads;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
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
    private final StreamRegistry<ReplicaJob> registry = new StreamRegistry<>();
    private final FailurePolicy listing = new FailurePolicy("the list of databases");

    /** @param places gives the path of a database's replica */
    ReplicaJobs(ReplicaSource source, Function<String, Path> places, ReplicaJob.Mode mode, ProgressLine progress) {
        this.source = source;
        this.places = places;
        this.mode = mode;
        this.progress = progress;
    }

    /** Returns whether no failure has ended a job. */
    boolean run(List<String> databases, StopSignal stop) throws InterruptedException {
        follow(databases);
        Collection<ReplicaJob> jobs = registry.runners();
        boolean isEndless = mode == ReplicaJob.Mode.FOREVER;
        for (long tick = 1;
                (isEndless || !jobs.stream().allMatch(job -> job.end.isDone())) && !stop.await(TICK_MILLIS);
                tick++) {
            if (isEndless && tick % TICKS_PER_LISTING == 0) {
                listing.attempt(() -> follow(source.databases()));
            }
            if (tick % (1 + jobs.size() / WAKE_UPS_PER_TICK) == 0) {
                jobs.forEach(ReplicaJob::wake); // To try again, and to notice another writer.
            }
            progress.update(jobs);
        }
        jobs.forEach(ReplicaJob::leave);
        return jobs.stream().map(job -> job.end.join()).reduce(true, Boolean::logicalAnd);
    }

    private void follow(List<String> databases) {
        registry.removeDeparted();
        registry.follow(
                new LinkedHashSet<>(databases),
                this::start,
                job -> progress.say(job.source + " is gone. Its replica stays as it is."));
    }

    private ReplicaJob start(String database) {
        ReplicaJob job = new ReplicaJob(
                () -> source.open(database, places.apply(database)),
                source.describe(database),
                mode,
                threads,
                progress);
        job.wake();
        return job;
    }
}
