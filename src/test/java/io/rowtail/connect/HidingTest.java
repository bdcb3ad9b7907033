package io.rowtail.connect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.testing.Jvm;
import java.io.IOException;
import java.util.List;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Hiding follows the data through migrations, and no further. In the scripts, {@code |} ends a commit. */
class HidingTest extends ConnectorFixture {
    private static final String TABLES = """
            CREATE TABLE users (id INTEGER PRIMARY KEY, nick TEXT, vip INT, ssn TEXT DEFAULT 'SECRET-0');
            INSERT INTO users VALUES (1, 'ann', 1, 'SECRET-1'), (5, 'bob', 0, 'SECRET-5');
            CREATE TABLE tokens (id INTEGER PRIMARY KEY, owner TEXT, state TEXT, token TEXT);
            INSERT INTO tokens VALUES (1, 'owner-1', 'active', 'SECRET-a'), (2, 'owner-1', 'active', 'SECRET-b'),
                (3, 'owner-1', 'active', 'SECRET-c');
            CREATE TABLE owners (name TEXT PRIMARY KEY); INSERT INTO owners VALUES ('owner-1');
            CREATE TABLE z (n)""";
    private static final String FULL_TEXT = """
            CREATE VIRTUAL TABLE docs USING fts5(title, body); CREATE TABLE z (n);
            INSERT INTO docs VALUES ('a', 'SECRET words'), ('b', 'SECRET too')""";
    private static final String[] HIDDEN = {
        "column.exclude.list=users.ssn, users.vip", "table.exclude.list=tokens, new__.*", "include.schema.changes=true"
    };

    @ParameterizedTest
    @CsvSource(delimiter = '@', quoteCharacter = '"', textBlock = """
            ALTER TABLE users RENAME ssn TO old; ALTER TABLE users ADD ssn BLOB @ {id=1, nick='ann'}
            ALTER TABLE users DROP nick; ALTER TABLE users RENAME ssn TO nick @ after={id=1}
            ALTER TABLE users DROP nick; ALTER TABLE users RENAME vip TO nick @ after={id=1}
            ALTER TABLE users ADD c | UPDATE users SET c = ssn, ssn = NULL @ after={id=5, nick='bob'}
            ALTER TABLE users ADD c | UPDATE users SET c = 'its own' | UPDATE users SET c = ssn @ c='its own'
            ALTER TABLE users RENAME TO a | DELETE FROM a @ before={id=5, nick='bob'}
            CREATE TABLE c AS SELECT nick AS a, ssn AS b FROM users @ {a='bob', _rowid_=2}
            CREATE TABLE c (id INTEGER PRIMARY KEY, v) | INSERT INTO c SELECT id + 9, ssn FROM users WHERE id = 5 @ {id=14}
            CREATE TABLE users_new (id INTEGER PRIMARY KEY, nick, vip, ssn DEFAULT 'SECRET-0') \
                | INSERT INTO users_new SELECT id, nick, vip, ssn || '!' FROM users | DROP TABLE users_new @ after={id=5, nick='bob'}
            CREATE TABLE new__users (id INTEGER PRIMARY KEY, handle TEXT, vip INT, tax TEXT, n) \
                | INSERT INTO new__users SELECT *, 7 FROM users | DROP TABLE users \
                | ALTER TABLE new__users RENAME TO users @ {id=5, handle='bob', n=7}
            DELETE FROM users | ALTER TABLE users RENAME ssn TO tax | INSERT INTO users VALUES (2, 'cy', 1, 'SECRET') @ {id=2, nick='cy'}
            DELETE FROM users | ALTER TABLE users RENAME TO a | INSERT INTO a VALUES (2, 'cy', 1, 'SECRET') @ {id=2, nick='cy'}
            CREATE TABLE c AS SELECT token FROM tokens | INSERT INTO c VALUES ('SECRET-new') @ app.z
            ALTER TABLE tokens RENAME TO t; ALTER TABLE owners RENAME TO tokens; ALTER TABLE t RENAME TO owners @ before={name='owner-1'}
            """)
    void hiddenDataStaysHiddenAndTheRestArrives(String script, String arrives) {
        follow(TABLES, HIDDEN);

        assertThat(migrate(script)).contains(arrives).doesNotContain("SECRET", "vip=");
        assertThat(log()).doesNotContain("SECRET");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '@', quoteCharacter = '"', textBlock = """
            CREATE TABLE tags (id INTEGER PRIMARY KEY, nick, vip, ssn) | INSERT INTO tags VALUES (1, '', 1, 'other'), (5, NULL, 0, NULL) @ {id=1, nick='', vip=1, ssn='other'}
            CREATE TABLE jobs (id INTEGER PRIMARY KEY, owner, state) | INSERT INTO jobs VALUES (1, 'owner-1', 'active') @ {id=1, owner='owner-1', state='active'}
            ALTER TABLE users ADD admin INT | UPDATE users SET admin = id = 1 @ {id=1, nick='ann', admin=1}
            ALTER TABLE users DROP ssn; ALTER TABLE users ADD note TEXT | UPDATE users SET note = 'hello' @ note='hello'
            DROP TABLE tokens; CREATE TABLE c (id INTEGER PRIMARY KEY, v) | INSERT INTO c VALUES (1, 'hello') @ v='hello'
            ALTER TABLE users RENAME nick TO handle | VACUUM @ handle='bob'
            CREATE TABLE c (v) | INSERT INTO c VALUES ('logged too'); INSERT INTO tokens (token) VALUES ('logged too') \
                | INSERT INTO c VALUES ('and this'); INSERT INTO tokens (token) VALUES ('and this') @ v='and this'
            """)
    void namesakesAndCoincidencesAreSent(String script, String arrives) {
        follow(TABLES, HIDDEN);

        assertThat(migrate(script)).contains(arrives).doesNotContain("SECRET");
        assertThat(log()).doesNotContain("copy.allow.list");
    }

    @Test
    void aMaskFollowsAsAMaskUntilTheCopyIsAllowed() {
        follow(TABLES, "column.truncate.to.2.chars=users.ssn", "table.exclude.list=tokens");

        assertThat(migrate("ALTER TABLE users RENAME ssn TO tax"))
                .contains("tax='SE'")
                .doesNotContain("SECRET");
        assertThat(log()).contains("users.tax has data of the hidden column users.ssn");
        driver.with("copy.allow.list=users.tax").start();
        assertThat(migrate("UPDATE users SET nick = 'x'")).contains("tax='SECRET-1'");
    }

    @Test
    void hidingOnlyTheNewNameCoversTheBeforeImages() {
        follow(TABLES, "column.exclude.list=(users.tax)", "snapshot.mode=no_data");

        assertThat(migrate("ALTER TABLE users RENAME ssn TO tax"))
                .contains("nick='bob'")
                .doesNotContain("SECRET");
    }

    @ParameterizedTest
    @CsvSource({"column.exclude.list=users.(ssn|tax), false", "copy.allow.list=users.tax, true"})
    void anUnclearColumnStopsTheStreamUntilItIsDecided(String remedy, boolean sent) {
        follow(TABLES, HIDDEN);
        migrate("SELECT 1");

        assertThatThrownBy(() -> migrate("ALTER TABLE users RENAME ssn TO tax; UPDATE users SET tax = lower(tax)"))
                .hasMessageContainingAll("users.tax", "users.ssn", "copy.allow.list");
        assertThatThrownBy(() -> driver.start().take(1)).hasMessageContaining("users.tax");
        driver.with(remedy).start();
        assertThat(untilMarker().contains("secret-1")).isEqualTo(sent);
    }

    @Test
    void anIncludedTableThatTakesHiddenDataStopsRatherThanSendNothing() {
        follow(TABLES, "table.include.list=z, (keys)");

        assertThatThrownBy(() -> migrate("ALTER TABLE tokens RENAME TO keys"))
                .hasMessageContainingAll("keys", "tokens", "copy.allow.list");
        driver.with("copy.allow.list=keys").start();
        assertThat(untilMarker()).contains("SECRET-a");
    }

    @Test
    void aCopyInAKeyStopsTheStreamUntilAnotherKeyIsChosen() {
        follow(TABLES, HIDDEN);

        assertThatThrownBy(() ->
                        migrate("CREATE TABLE c (a TEXT PRIMARY KEY, b) | INSERT INTO c SELECT ssn, nick FROM users"))
                .hasMessageContainingAll("c.a", "users.ssn", "message.key.columns");
        driver.with("message.key.columns=c:b").start();
        assertThat(untilMarker()).contains("{b='bob'}").doesNotContain("SECRET");
    }

    @Test
    void aRebuildGoesOnWhereThePrimaryKeyIsHidden() {
        follow(
                "CREATE TABLE t (ssn TEXT PRIMARY KEY, nick TEXT); INSERT INTO t VALUES ('SECRET', 'ann'); CREATE TABLE z (n)",
                "column.exclude.list=t.ssn",
                "message.key.columns=t:nick");

        assertThat(migrate("""
                CREATE TABLE new_t (ssn TEXT PRIMARY KEY, nick TEXT, n) | INSERT INTO new_t SELECT *, 7 FROM t \
                | DROP TABLE t | ALTER TABLE new_t RENAME TO t""")).contains("{nick='ann', n=7}").doesNotContain("SECRET");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE t DROP a; ALTER TABLE t RENAME ssn TO a",
                "ALTER TABLE t ADD c | UPDATE t SET c = ssn"
            })
    void aLoneValueFarIntoALargeTableIsFollowed(String script) {
        follow("""
                CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT, ssn TEXT); CREATE TABLE z (n);
                WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12000)
                INSERT INTO t SELECT i, NULL, iif(i = 11999, 'SECRET', NULL) FROM n""", "column.exclude.list=t.ssn", "snapshot.mode=no_data");

        assertThat(migrate(script)).contains("id=11999").doesNotContain("SECRET");
    }

    @Test
    void aRestartRepeatsTheSameRecordsAndANewStoreStillHides() {
        follow(TABLES, HIDDEN);
        migrate("SELECT 1");
        execute("ALTER TABLE users ADD c; UPDATE users SET c = 'its own'; UPDATE users SET c = ssn");
        execute("ALTER TABLE users DROP ssn; ALTER TABLE users RENAME TO people; INSERT INTO z VALUES (1)");
        List<SourceRecord> first = driver.takeThrough(record -> record.topic().equals("app.z"));

        assertThat(Records.summaries(driver.start().take(first.size()))).isEqualTo(Records.summaries(first));
        driver.close();
        driver.offsets.values().forEach(offset -> offset.put("store", "00000000-0000-0000-0000-000000000001"));
        driver.with("snapshot.mode=when_needed").start();
        assertThat(untilMarker()).contains("after={id=5, nick='bob'}").doesNotContain("SECRET");
    }

    @Test
    void keyRulesAddUpAndATableWithoutTheirColumnsKeepsItsKey() {
        follow("""
                CREATE TABLE a (id INTEGER PRIMARY KEY, tenant TEXT); INSERT INTO a VALUES (1, 't');
                CREATE TABLE b (id INTEGER PRIMARY KEY); INSERT INTO b VALUES (7)""", "message.key.columns=(.*):tenant;a:id");

        assertThat(next(2)).containsExactly("app.a {tenant='t', id=1} r {id=1, tenant='t'}", "app.b {id=7} r {id=7}");
    }

    @Test
    void changingKeyRulesInMidTransactionSkipsNoRow() {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1), (2, 2), (3, 3)",
                "message.key.columns=t:v",
                "tombstones.on.delete=false");
        next(3);
        execute("UPDATE t SET v = v + 10");
        assertThat(next(2)).allMatch(record -> record.contains(" d "));

        driver.with("message.key.columns=t:id");
        for (int start = 0; start < 2; start++) {
            assertThat(Records.rows(driver.start().take(3)))
                    .containsExactly("{id=1, v=11}", "{id=2, v=12}", "{id=3, v=13}");
        }
    }

    @ParameterizedTest
    @CsvSource({"t:id, u, true", "'t:v,w', d, false"})
    void norDoesItBetweenTheRecordsOfATablesFirstEvent(String rules, String op, boolean markers) {
        follow(
                "CREATE TABLE t (id INTEGER PRIMARY KEY, v INT, w INT); INSERT INTO t VALUES (1, 1, 1)",
                "message.key.columns=t:v",
                "provide.transaction.metadata=" + markers);
        next(1);
        execute("UPDATE t SET v = 2");
        driver.store(driver.takeThrough(record -> record.topic().equals("app.t")));

        driver.with("message.key.columns=" + rules).start();

        assertThat(Records.summaries(driver.takeThrough(record -> record.topic().equals("app.t"))))
                .last()
                .asString()
                .contains("} " + op + " {");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '@', quoteCharacter = '"', textBlock = """
            CREATE TABLE c AS SELECT id, nick, ssn AS x FROM users @ UPDATE c SET nick = 'seen' @ nick='seen'
            CREATE TABLE c AS SELECT nick AS n, ssn AS x FROM users @ DROP TABLE c @ n='bob'
            ALTER TABLE users ADD x; UPDATE users SET x = ssn @ UPDATE users SET nick = 'seen' @ nick='seen'
            """)
    void aCopyThatIsMadeBeforeAResetIsFoundWithoutASnapshot(String copy, String change, String arrives) {
        follow(TABLES, HIDDEN);
        driver.close();
        execute(copy);
        driver.resetOffsets();
        follow("", "snapshot.mode=no_data");

        assertThat(migrate(change)).contains(arrives).doesNotContain("SECRET");
    }

    @Test
    void soIsOneThatIsMadeWhileItsTableIsLeftOut() {
        follow(TABLES, "column.exclude.list=users.ssn", "table.exclude.list=(c)", "snapshot.mode=no_data");
        migrate("CREATE TABLE c (nick, x) | INSERT INTO c SELECT nick, ssn FROM users");
        driver.with("table.exclude.list=").start();

        assertThat(migrate("UPDATE c SET nick = 'seen'"))
                .contains("nick='seen'")
                .doesNotContain("SECRET");
    }

    @ParameterizedTest
    @CsvSource({"table.exclude.list=docs", "column.exclude.list=docs.body"})
    void aFullTextTableThatASettingPicksOutIsHiddenData(String setting) {
        follow(FULL_TEXT, setting);

        assertThat(migrate("CREATE TABLE c AS SELECT * FROM docs")).doesNotContain("SECRET");
    }

    @ParameterizedTest
    @CsvSource({"docs_content, docs.body, docs_content.c1", "docs, docs_content.c1, docs.body"})
    void aFullTextColumnIsNotSentUnderItsOtherName(String table, String hidden, String remedy) {
        follow(FULL_TEXT, "table.include.list=z," + table, "column.exclude.list=" + hidden, "snapshot.mode=no_data");
        execute("UPDATE docs SET title = 'seen'");
        assertThatThrownBy(() -> driver.take(1)).hasMessageContaining("Hide the same columns of " + table);

        driver.with("column.exclude.list=" + hidden + "," + remedy).start();

        assertThat(migrate("DELETE FROM docs")).contains("'seen'").doesNotContain("SECRET");
    }

    @ParameterizedTest
    @CsvSource({"users.ssn, UPDATE users SET nick = NULL", "(users.tax), ALTER TABLE users RENAME ssn TO tax"})
    void theShortestTruncationWins(String longer, String script) {
        follow(
                TABLES,
                "column.truncate.to.2.chars=users.ssn",
                "column.truncate.to.10.chars=" + longer,
                "table.exclude.list=tokens");

        assertThat(migrate(script)).contains("'SE'").doesNotContain("SECRET");
    }

    @Test
    void anErrorDoesNotGiveARowidThatIsHidden() throws IOException {
        app.create(
                database,
                "CREATE TABLE t (ssn INTEGER PRIMARY KEY, scan); INSERT INTO t VALUES (987650123, zeroblob(5e6))");

        Process worker = Jvm.command(
                        List.of("-Xmx64m", "-Dorg.slf4j.simpleLogger.logFile=System.err"), HidingTest.class, database)
                .redirectErrorStream(true)
                .start();

        assertThat(new String(worker.getInputStream().readAllBytes(), UTF_8))
                .contains("In table t, a row has")
                .doesNotContain("987650123");
    }

    /** The worker of the test above, whose small heap sets the limit of a row. */
    public static void main(String[] args) {
        try (TaskDriver worker = new TaskDriver()) {
            worker.with("database.path=" + args[0], "column.mask.hash.MD5.with.salt.s=t.ssn")
                    .start()
                    .take(2);
        }
    }

    /** All records up to the end of the script, as text. */
    private String migrate(String script) {
        for (String commit : script.split(" \\| ", -1)) {
            execute(commit.equals("VACUUM") ? commit : "BEGIN; " + commit + "; COMMIT");
        }
        execute("INSERT INTO z VALUES (1)");
        return untilMarker();
    }

    private String untilMarker() {
        StringBuilder text = new StringBuilder();
        for (SourceRecord record :
                driver.store(driver.takeThrough(next -> next.topic().equals("app.z")))) {
            text.append(record.topic()).append(Records.show(record.key())).append(Records.show(record.value()));
        }
        return text.toString();
    }
}
