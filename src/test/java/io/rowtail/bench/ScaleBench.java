package io.rowtail.bench;

import io.rowtail.testing.Local;
import io.rowtail.testing.Scratch;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;

/**
 * A snapshot, an update and a delete of a whole table in a 128 MiB heap, for each kind of key, once each. The update
 * replaces every row, so that rows with a text key get new rowids. The arguments are row counts: 2 and 20 million.
 */
public final class ScaleBench {
    private record Key(String name, String type, String value, String options) {}

    private static final String SCATTERED = "printf('%08x', i * 2654435761 % 4294967296)";
    private static final List<Key> KEYS = List.of(
            new Key("rowid", "INTEGER", "i", ""),
            new Key("text", "TEXT", SCATTERED, ""),
            new Key("WITHOUT ROWID", "TEXT", SCATTERED, "WITHOUT ROWID"));

    private ScaleBench() {}

    public static void main(String[] args) throws Exception {
        Figures figures = new Figures();
        for (Key key : KEYS) {
            for (String rows : args.length > 0 ? List.of(args) : List.of("2000000", "20000000")) {
                measure(key, Figures.size(Integer.parseInt(rows)), figures);
            }
        }
        figures.print();
    }

    private static void measure(Key key, int rows, Figures figures) throws Exception {
        try (Scratch scratch = new Scratch();
                Connection db = Local.connect(scratch.file("app.db"))) {
            Path file = scratch.file("app.db");
            Local.execute(db, """
                    PRAGMA cache_size = -2000000; CREATE TABLE t(k %s PRIMARY KEY, n, pad) %s;
                    INSERT INTO t SELECT %s, i, hex(randomblob(20)) FROM %s; PRAGMA journal_mode = WAL
                    """.formatted(key.type(), key.options(), key.value(), Local.series(rows)));
            try (Launcher watch = new Launcher("128m", "watch", file, "--snapshot", "--state", scratch.file("state"))) {
                watch.following();
                Local.execute(db, "REPLACE INTO t SELECT k, -n, pad FROM t; DELETE FROM t");
                watch.await(3L * rows);
                figures.add("%s key, %,d rows, CPU seconds".formatted(key.name(), rows), watch.cpuSeconds());
            }
        }
    }
}
