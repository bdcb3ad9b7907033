package io.rowtail.threephase.changeset;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.threephase.Sqlite;
import io.rowtail.threephase.ThreePhase;
import io.rowtail.threephase.table.Statements;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;

/** Random writes through the printed statements, each made to a plain table as well. */
final class Workload {
    private final Sqlite application;
    private final Random random;
    private final Statements docs;
    private final Statements tags;

    Workload(Sqlite application, Random random) {
        this.application = application;
        this.random = random;
        for (String prefix : List.of("", "plain_")) {
            application.execute("""
                    CREATE TABLE %1$sdocs(id INTEGER PRIMARY KEY, body, note DEFAULT 'none');
                    CREATE TABLE %1$stags(name TEXT COLLATE NOCASE, doc INT, weight, PRIMARY KEY (doc DESC, name)) WITHOUT ROWID;
                    INSERT INTO %1$sdocs VALUES (1, zeroblob(300), 'first');
                    """.formatted(prefix));
        }
        docs = ThreePhase.setup(application.file, "docs");
        tags = ThreePhase.setup(application.file, "tags");
    }

    /** One transaction, which changes both tables. */
    void write() {
        application.execute("BEGIN");
        int id = random.nextInt(6);
        String name = List.of("a", "A", "b").get(random.nextInt(3));
        if (random.nextInt(4) == 0) {
            application.run(docs.delete(), id);
            application.run("DELETE FROM plain_docs WHERE id = ?", id);
        } else {
            Object[] row = {id, random.nextInt(4) == 0 ? value() : edited(id), value()};
            application.run(docs.upsert(), row);
            application.run("REPLACE INTO plain_docs VALUES (?, ?, ?)", row);
        }
        if (random.nextInt(3) == 0) {
            application.run(tags.delete(), id % 2, name);
            application.run("DELETE FROM plain_tags WHERE doc = ? AND name = ?", id % 2, name);
        } else {
            Object[] row = {name, id % 2, value()};
            application.run(tags.upsert(), row);
            application.run("REPLACE INTO plain_tags VALUES (?, ?, ?)", row);
        }
        application.execute("COMMIT");
    }

    /** What the application's reads give must be what the plain tables hold. Returns that. */
    List<List<String>> checkSource() {
        List<List<String>> plain = contents(application, "plain_docs", "plain_tags");
        assertThat(contents(application, docs.readAll(), tags.readAll())).isEqualTo(plain);
        int id = random.nextInt(6);
        assertThat(application.run(docs.read(), id))
                .isEqualTo(application.run("SELECT * FROM plain_docs WHERE id = ?", id));
        return plain;
    }

    static List<List<String>> contents(Sqlite database, String docs, String tags) {
        return List.of(database.exact(docs, "id", "body", "note"), database.exact(tags, "name", "doc", "weight"));
    }

    private Object value() {
        return Arrays.<Object>asList(null, 1, 1.0, "1", "", new byte[0], "é".repeat(random.nextInt(99)))
                .get(random.nextInt(7));
    }

    private byte[] edited(int id) {
        String old = String.join("", application.run("SELECT hex(body) FROM plain_docs WHERE id = ?", id));
        byte[] body = Arrays.copyOf(HexFormat.of().parseHex(old), 250 + random.nextInt(100));
        body[random.nextInt(body.length)] = (byte) random.nextInt();
        return body;
    }
}
