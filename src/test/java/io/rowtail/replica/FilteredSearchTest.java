package io.rowtail.replica;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A replica with filters builds its own full-text indexes, of the rows that the source's hold. */
class FilteredSearchTest extends ReplicaFixture {
    private static final String FOUND = "SELECT rowid FROM find WHERE find MATCH 'fox' ORDER BY 1";
    private static final String POSTS = """
            CREATE TABLE posts(id INTEGER PRIMARY KEY, body, email, deleted DEFAULT 0);
            CREATE VIRTUAL TABLE find USING %s;
            CREATE TRIGGER added AFTER INSERT ON posts WHEN NOT new.deleted BEGIN
                INSERT INTO find(rowid, body) VALUES (new.id, new.body); END;
            CREATE TRIGGER changing BEFORE UPDATE ON posts WHEN NOT old.deleted BEGIN
                DELETE FROM find WHERE rowid = old.id; END;
            CREATE TRIGGER changed AFTER UPDATE ON posts WHEN NOT new.deleted BEGIN
                INSERT INTO find(rowid, body) VALUES (new.id, new.body); END;
            CREATE TRIGGER going BEFORE DELETE ON posts WHEN NOT old.deleted BEGIN
                DELETE FROM find WHERE rowid = old.id; END;
            INSERT INTO posts VALUES (1, 'red fox', 'a', 0), (2, 'old fox', 'b', 1), (3, 'grey fox', 'c', 0)""";

    @BeforeEach
    void mask() {
        settings = Map.of("column.mask.with.3.chars", "posts.email");
    }

    @ParameterizedTest
    @ValueSource(strings = {"fts5(body, content=posts, content_rowid=id)", "fts4(body, content=posts)"})
    void aRowThatTheSourceDoesNotIndexIsNotFound(String module) {
        start(POSTS.formatted(module));
        assertThat(read(FOUND)).containsExactly("1", "3");
        for (String write : List.of(
                "UPDATE posts SET deleted = 1 WHERE id = 1",
                "UPDATE posts SET deleted = 0, body = 'young fox' WHERE id = 2",
                "INSERT INTO posts VALUES (4, 'a fox', '', 1), (5, 'no fox', '', 0), (6, 'hen', '', 0)",
                "UPDATE posts SET body = iif(body = 'hen', 'fox', 'hen') WHERE id > 4",
                "DELETE FROM posts WHERE id IN (1, 3)",
                "ALTER TABLE posts DROP email",
                "INSERT INTO find(find) VALUES ('rebuild')",
                "BEGIN; DROP TABLE find; CREATE VIRTUAL TABLE find USING fts5(body, content=posts, prefix=2);"
                        + " INSERT INTO find(rowid, body) SELECT id, body FROM posts WHERE id = 4; COMMIT")) {
            write(write);
            assertSame(FOUND);
        }
        assertSound();
        assertSame(FOUND);

        write("DROP TABLE find");
        assertThat(read("SELECT name FROM sqlite_schema WHERE name LIKE '%find%'"))
                .isEmpty();
    }

    @Test
    void anIndexThatDoesNotRecordItsRowsIsLeftOutAndNamed() {
        start(POSTS.formatted("fts5(body, content=posts, columnsize=0)"));
        assertThat(read("SELECT name FROM sqlite_schema WHERE name LIKE '%find%'"))
                .isEmpty();
        assertThat(notices).anyMatch(notice -> notice.startsWith("The search index find is left out"));
    }

    @Test
    void noRowidOfATableThatIsNotSentArrives() {
        settings = Map.of("table.exclude.list", "posts");
        start(POSTS.formatted("fts5(body, content=posts)"));
        write("INSERT INTO posts VALUES (4, 'a fox', '', 0)");
        assertThat(read("SELECT name FROM sqlite_schema WHERE name LIKE '%find%'"))
                .isEmpty();
    }
}
