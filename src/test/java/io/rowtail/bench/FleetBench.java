package io.rowtail.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.sun.management.UnixOperatingSystemMXBean;
import io.rowtail.connect.TaskDriver;
import io.rowtail.testing.Jvm;
import io.rowtail.testing.Scratch;
import java.io.BufferedReader;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.Scanner;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * One task with default settings and a 512 MiB heap follows many databases, which another process writes. Arguments:
 * the number of databases (1000), commits per second (1000) and seconds for each phase (20).
 */
public final class FleetBench {
    private static final int QUIET_RATE = 10;

    private FleetBench() {}

    public static void main(String[] args) throws Exception {
        int status;
        try (Scratch scratch = new Scratch()) {
            List<Object> arguments = new ArrayList<>(List.of(scratch.directory, Figures.size(1000), 1000, 20));
            for (int i = 0; i < args.length; i++) {
                arguments.set(i + 1, Integer.parseInt(args[i]));
            }
            // A worker's collector and compiler, in place of those that Jvm chooses for a quick start.
            ProcessBuilder worker = Jvm.command(
                    List.of(
                            "-Xmx512m",
                            "-XX:-UseSerialGC",
                            "-XX:+UseG1GC",
                            "-XX:TieredStopAtLevel=4",
                            "-Dshrink=" + Figures.SHRINK),
                    Worker.class,
                    arguments.toArray());
            status = worker.inheritIO().start().waitFor();
        }
        System.exit(status);
    }

    /** Drives the task as a Connect worker does, storing offsets every five seconds. */
    public static final class Worker {
        private static final UnixOperatingSystemMXBean SYSTEM =
                (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();

        private final TaskDriver task = new TaskDriver().atUsualPace();
        private final List<SourceRecord> unstored = new ArrayList<>();
        private long storedAtNanos = System.nanoTime();

        public static void main(String[] args) throws Exception {
            Process writer = Jvm.command(List.of(), Writer.class, (Object[]) args)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            try (BufferedReader replies = writer.inputReader();
                    PrintStream requests = new PrintStream(writer.getOutputStream())) {
                replies.readLine();
                new Worker()
                        .run(
                                args[0],
                                Integer.parseInt(args[1]),
                                Integer.parseInt(args[2]),
                                Integer.parseInt(args[3]),
                                requests);
            } finally {
                writer.destroyForcibly().waitFor();
            }
        }

        private void run(String directory, int databases, int rate, int seconds, PrintStream writer) {
            long heapBefore = liveHeap();
            long descriptorsBefore = SYSTEM.getOpenFileDescriptorCount();
            long start = System.nanoTime();
            task.with("database.glob=" + directory + "/*.db", "include.schema.changes=false")
                    .start();
            latencies(databases);
            System.out.printf(
                    "%,d databases copied and snapshotted in %.1f s%n", databases, (System.nanoTime() - start) / 1e9);

            write("warming up", databases, rate, seconds, writer);
            write("warm", databases, rate, seconds, writer);

            long cpu = SYSTEM.getProcessCpuTime();
            start = System.nanoTime();
            // A small journal waits a minute for its fold, which nothing shrinks.
            while (Figures.SHRINK == 1 && (Long) task.metric("streaming", "JournalBytes") > 0) {
                idle(2);
            }
            System.out.printf(
                    "journals folded after %.0f s: %.1f%% of a core%n",
                    Figures.secondsSince(start), percentOfCore(cpu, start));
            cpu = SYSTEM.getProcessCpuTime();
            start = System.nanoTime();
            idle(seconds);
            System.out.printf(
                    "idle: %.1f%% of a core, %d threads in the JVM%n",
                    percentOfCore(cpu, start), Thread.getAllStackTraces().size());
            write("one database active", 1, QUIET_RATE, seconds, writer);
            System.out.printf(
                    "each database: %.0f KiB of heap, %.1f descriptors%n",
                    (liveHeap() - heapBefore) / 1024.0 / databases,
                    (double) (SYSTEM.getOpenFileDescriptorCount() - descriptorsBefore) / databases);
            start = System.nanoTime();
            task.close();
            System.out.printf("stopped in %.1f s%n", (System.nanoTime() - start) / 1e9);
        }

        private void write(String phase, int databases, int rate, int seconds, PrintStream writer) {
            int commits = Figures.size(rate * seconds);
            writer.printf("%s %s %s%n", databases, rate, commits).flush();
            long cpu = SYSTEM.getProcessCpuTime();
            long start = System.nanoTime();
            long[] nanos = latencies(commits);
            System.out.printf(
                    "%s, %,.0f commits/s: commit to poll p50 %.0f ms, p99 %.0f ms, max %.0f ms; %.1f%% of a core%n",
                    phase,
                    nanos.length * 1e9 / (System.nanoTime() - start),
                    nanos[nanos.length / 2] / 1e6,
                    nanos[nanos.length * 99 / 100] / 1e6,
                    nanos[nanos.length - 1] / 1e6,
                    percentOfCore(cpu, start));
        }

        /** Sorted. On Linux and macOS all processes share the clock behind nanoTime. */
        private long[] latencies(int count) {
            long[] nanos = new long[count];
            long lastRecordAt = System.nanoTime();
            for (int seen = 0; seen < count; ) {
                List<SourceRecord> records = poll();
                long now = System.nanoTime();
                for (SourceRecord record : records) {
                    nanos[seen++] =
                            now - ((Struct) record.value()).getStruct("after").getInt64("at");
                    lastRecordAt = now;
                }
                if (now - lastRecordAt > SECONDS.toNanos(60)) {
                    throw new IllegalStateException("Only %d of %d rows arrived.".formatted(seen, count));
                }
            }
            Arrays.sort(nanos);
            return nanos;
        }

        private void idle(int seconds) {
            for (long start = System.nanoTime();
                    System.nanoTime() - start < SECONDS.toNanos(seconds) / Figures.SHRINK; ) {
                poll();
            }
        }

        private List<SourceRecord> poll() {
            List<SourceRecord> records = task.poll();
            unstored.addAll(records);
            if (System.nanoTime() - storedAtNanos > MILLISECONDS.toNanos(Figures.size(5000))) {
                task.store(unstored).clear();
                storedAtNanos = System.nanoTime();
            }
            return records;
        }

        private static double percentOfCore(long cpuNanosAtStart, long startNanos) {
            return 100.0 * (SYSTEM.getProcessCpuTime() - cpuNanosAtStart) / (System.nanoTime() - startNanos);
        }

        private static long liveHeap() {
            ManagementFactory.getMemoryMXBean().gc();
            return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        }
    }

    /** Creates the databases. Each line on stdin then says to how many of them to commit, at what rate, and how often. */
    public static final class Writer {
        private Writer() {}

        public static void main(String[] args) throws Exception {
            List<PreparedStatement> inserts = new ArrayList<>();
            for (int i = 0; i < Integer.parseInt(args[1]); i++) {
                Connection connection = DriverManager.getConnection("jdbc:sqlite:" + args[0] + "/" + i + ".db");
                try (Statement statement = connection.createStatement()) {
                    statement.executeUpdate("""
                            PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL;
                            CREATE TABLE visits (id INTEGER PRIMARY KEY, at INTEGER, page TEXT);
                            INSERT INTO visits VALUES (1, 0, '/')""");
                }
                inserts.add(connection.prepareStatement("INSERT INTO visits (at, page) VALUES (?, '/pricing')"));
            }
            System.out.println("ready");
            Random random = new Random(1);
            for (Scanner phases = new Scanner(System.in, UTF_8); phases.hasNext(); ) {
                int databases = phases.nextInt();
                int rate = phases.nextInt();
                int commits = phases.nextInt();
                long start = System.nanoTime();
                for (long i = 0; i < commits; i++) {
                    LockSupport.parkNanos(start + SECONDS.toNanos(i) / rate - System.nanoTime());
                    PreparedStatement insert = inserts.get(random.nextInt(databases));
                    insert.setLong(1, System.nanoTime());
                    insert.executeUpdate();
                }
            }
        }
    }
}
