package io.rowtail.connect;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.contract.ContractFile;
import io.rowtail.testing.Local;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.connect.source.SourceRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** With a secret, only approved names are sent. Table lists withhold no more than the excluded tables themselves. */
class ApprovalTest extends HidingFixture {
    private static final String TABLES = """
            CREATE TABLE users (id INTEGER PRIMARY KEY, nick TEXT, vip INT, ssn TEXT DEFAULT 'SECRET-0', plan TEXT);
            INSERT INTO users VALUES (1, 'ann', 1, 'SECRET-1', 'free'), (5, 'bob', 0, 'SECRET-5', 'pro');
            CREATE TABLE tokens (id INTEGER PRIMARY KEY, owner TEXT, token TEXT);
            INSERT INTO tokens VALUES (1, 'ann', 'SECRET-a');
            CREATE TABLE notes (id INTEGER PRIMARY KEY, "é" TEXT); INSERT INTO notes VALUES (1, 'hi');
            CREATE TABLE z (n)""";
    private static final String[] HIDDEN = {
        "column.exclude.list=users.ssn, users.vip", "table.exclude.list=tokens", "include.schema.changes=true"
    };

    @ParameterizedTest
    @CsvSource(delimiter = '@', quoteCharacter = '^', textBlock = """
            ALTER TABLE users RENAME ssn TO old; ALTER TABLE users ADD ssn BLOB @ users.old
            ALTER TABLE users ADD c | UPDATE users SET c = replace(ssn, '-', '') @ users.c
            ALTER TABLE users ADD c AS (upper(ssn)); ALTER TABLE notes ADD "É" | UPDATE notes SET "É" = 'SECRET' @ notes.É
            CREATE TABLE log (v); CREATE TRIGGER t AFTER UPDATE ON users BEGIN INSERT INTO log VALUES (json_array(old.ssn)); END @ log.v
            ALTER TABLE users DROP plan; ALTER TABLE users RENAME ssn TO plan @ users.plan
            ALTER TABLE users DROP plan | ALTER TABLE users RENAME ssn TO plan @ users.plan
            ALTER TABLE users DROP plan; ALTER TABLE users RENAME vip TO plan @ users.plan
            ALTER TABLE users RENAME ssn TO x; ALTER TABLE users RENAME plan TO ssn; ALTER TABLE users RENAME x TO plan @ users.plan
            UPDATE users SET plan = ssn WHERE id = 5; ALTER TABLE users DROP ssn @ users.plan
            UPDATE notes SET "é" = (SELECT ssn FROM users WHERE id = 5); ALTER TABLE users DROP ssn @ notes.é
            ALTER TABLE users ADD c | UPDATE users SET c = ssn||'!' | ALTER TABLE users DROP plan; ALTER TABLE users RENAME c TO plan @ users.plan
            ALTER TABLE users DROP ssn | VACUUM @ ^^
            """)
    void whatCouldHoldASecretIsWithheldAndTheRestArrives(String script, String withheld) {
        follow(TABLES, HIDDEN);

        assertThat(migrate(script + " | UPDATE users SET nick = 'seen'"))
                .contains("nick='seen'")
                .doesNotContain("SECRET", "vip=");
        assertThat(String.join(" ", withheld().keySet())).isEqualTo(withheld);
        assertThat(log())
                .doesNotContain("SECRET")
                .contains(String.join("", withheld().values()));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '@', quoteCharacter = '^', textBlock = """
            ALTER TABLE users RENAME ssn TO tax; ALTER TABLE users ADD bio DEFAULT 'seen' @ users.tax
            DELETE FROM users | ALTER TABLE users RENAME ssn TO tax; ALTER TABLE users ADD bio \
                | INSERT INTO users VALUES (2, 'cy', 1, 'SECRET', '', 'seen') @ users.tax
            CREATE TABLE saved AS SELECT 'seen' AS nick, ssn, ssn FROM users @ saved.ssn saved.ssn:1
            CREATE TABLE saved AS SELECT 'seen' AS nick, ssn FROM users | ALTER TABLE saved RENAME ssn TO tax @ saved.tax
            CREATE TABLE saved AS SELECT 'seen' AS nick, ssn FROM users \
                | ALTER TABLE saved RENAME ssn TO tax; ALTER TABLE saved RENAME TO s | ALTER TABLE s RENAME TO t @ t.tax
            CREATE TABLE saved AS SELECT ssn FROM users \
                | CREATE TABLE s AS SELECT 'seen' AS nick, ssn AS tax FROM saved; DROP TABLE saved @ s.tax
            ALTER TABLE users RENAME ssn TO tax; ALTER TABLE users RENAME TO u | UPDATE u SET plan = 'seen' @ u.tax u.vip
            CREATE TABLE s AS SELECT * FROM users; ALTER TABLE s RENAME ssn TO tax \
                | CREATE TABLE t (id INT, nick TEXT, vip INT, post INT DEFAULT 'seen', plan TEXT) \
                | INSERT INTO t (id) VALUES (1) @ s.tax s.vip t.vip
            CREATE TABLE c AS SELECT * FROM tokens; UPDATE users SET plan = 'seen' @ c.id c.owner c.token
            """)
    void allowingEverythingIsSafeFromRenamesAndBackups(String script, String withheld) {
        driver.with("copy.allow.list=.*");
        follow(TABLES, HIDDEN);

        assertThat(migrate(script)).contains("'seen'").doesNotContain("SECRET");
        assertThat(String.join(" ", withheld().keySet())).isEqualTo(withheld);
    }

    @Test
    void aGeneratedColumnStaysHiddenOnceItsValuesAreWrittenOut() {
        String cards = "; CREATE TABLE cards (id INTEGER PRIMARY KEY, pan, v AS (upper(pan)), g AS (v) STORED)";
        follow(TABLES + cards, "column.mask.with.2.chars=cards.pan", "copy.allow.list=.*", "table.exclude.list=tokens");

        assertThat(migrate("""
                ALTER TABLE cards ADD h AS (v) | INSERT INTO cards (pan) VALUES ('secret-g') \
                | CREATE TABLE s AS SELECT * FROM cards \
                | DROP TABLE cards; CREATE TABLE cards (id INTEGER PRIMARY KEY, pan, g, h AS (pan) STORED) \
                | INSERT INTO cards SELECT id, pan, g FROM s""")).contains("g='**'", "h='**'").doesNotContain("SECRET-G");
        assertThat(withheld()).containsOnlyKeys("cards.g", "s.pan", "s.v", "s.g", "s.h");
    }

    @Test
    void aRenamedTableIsKnownAlthoughItsRootPageHasMoved() {
        driver.with("copy.allow.list=.*", "row.filter.notes=id = 1");
        follow(TABLES + "; DELETE FROM users; INSERT INTO notes VALUES (2, 'SECRET-n')", HIDDEN);

        // As when VACUUM follows ALTER TABLE, and both arrive in one catch-up.
        assertThat(migrate("""
                CREATE TABLE u (id INTEGER PRIMARY KEY, nick TEXT, vip INT, tax TEXT, plan TEXT, more); \
                CREATE TABLE t AS SELECT token FROM tokens; \
                CREATE TABLE n (id INTEGER PRIMARY KEY, "é" TEXT, more); INSERT INTO n SELECT *, 0 FROM notes; \
                DROP TABLE users; DROP TABLE tokens; DROP TABLE notes \
                | INSERT INTO u (nick, tax) VALUES ('seen', 'SECRET')""")).contains("'seen'").doesNotContain("SECRET");
        assertThat(withheld()).containsKeys("u.tax", "t.token", "n.é");
    }

    @Test
    void aRebuildWhoseScratchTableLooksLikeABackupCostsNoApproval() {
        String columns = " (id INTEGER PRIMARY KEY, nick TEXT, vip INT, bio TEXT, plan TEXT)";
        follow(TABLES + "; CREATE TABLE staff" + columns, HIDDEN);

        assertThat(migrate("CREATE TABLE s" + columns + " | INSERT INTO notes VALUES (2, '') | DROP TABLE staff"
                        + " | ALTER TABLE s RENAME TO staff | INSERT INTO staff VALUES (1, '', 7, 'seen', '')"))
                .contains("vip=7, bio='seen'");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '@', quoteCharacter = '^', textBlock = """
            table.exclude.list=tokens @ CREATE TABLE c (id, owner, price) | INSERT INTO c VALUES (1, 'ann', 'seen')
            table.exclude.list=tokens @ DROP TABLE tokens; CREATE TABLE c (id INTEGER PRIMARY KEY, v) | INSERT INTO c VALUES (1, 'seen')
            table.exclude.list=tokens @ ALTER TABLE tokens RENAME TO t; ALTER TABLE t ADD more | UPDATE users SET nick = 'seen'
            table.exclude.list=tokens @ ALTER TABLE tokens RENAME TO t | DROP TABLE notes | ALTER TABLE t RENAME TO notes | UPDATE users SET nick = 'seen'
            table.exclude.list=tokens @ ALTER TABLE tokens RENAME TO t; ALTER TABLE notes RENAME TO tokens; ALTER TABLE t RENAME TO notes; UPDATE users SET nick = 'seen'
            table.exclude.list=tokens,new_.* @ CREATE TABLE new_notes (id, v) | INSERT INTO new_notes VALUES (1, 'seen') | DROP TABLE notes | ALTER TABLE new_notes RENAME TO notes
            table.include.list=notes,z @ ALTER TABLE notes ADD owner | UPDATE notes SET owner = 'ann' | UPDATE notes SET owner = 'seen'
            """)
    void aTableListKeepsOutItsTablesAndNothingElse(String setting, String script) {
        follow(TABLES, setting);

        assertThat(migrate(script)).contains("'seen'").doesNotContain("SECRET-a");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '@', quoteCharacter = '^', textBlock = """
            ALTER TABLE users ADD bio; ALTER TABLE users ADD c | UPDATE users SET bio = 'seen', c = ssn @ users.bio @ plan='pro', bio='seen'}
            CREATE TABLE posts (id INTEGER PRIMARY KEY, title, c) | INSERT INTO posts VALUES (7, 'seen', 'SECRET') @ posts.title @ {id=7, title='seen'}
            CREATE TABLE "a,(b" ("c} $" DEFAULT 'seen', c) | INSERT INTO "a,(b" (c) VALUES ('SECRET') @ a,(b.c} $ @ 'seen'
            ALTER TABLE users ADD bio DEFAULT 'seen'; CREATE TABLE users_bio AS SELECT ssn AS c FROM users @ users.bio @ bio='seen'
            """)
    void theAdvisedLineSendsThatColumnsRowsOnceAndNoOther(String script, String column, String arrives) {
        driver.with("snapshot.mode=no_data");
        follow(TABLES, HIDDEN);
        assertThat(migrate(script)).doesNotContain("seen");

        assertThat(restart(requireNonNull(withheld().get(column))))
                .contains(arrives)
                .doesNotContain("SECRET");
        assertThat(withheld()).isNotEmpty().doesNotContainKey(column);
        assertThat(restart()).doesNotContain("seen");
    }

    @Test
    void aNewlyAllowedColumnsSnapshotIsPendingWhileEarlierCommitsAreSent() {
        assumeLocal(); // An agent sends all of this in one answer.
        follow(TABLES, HIDDEN);
        migrate("ALTER TABLE users ADD bio DEFAULT 'seen'");
        driver.stop();
        execute("INSERT INTO notes SELECT i + 1, i FROM " + Local.series(100));

        driver.with("copy.allow.list=users.bio", "max.batch.size=10").start().take(1);

        assertThat(driver.metric("snapshot", "SnapshotCompleted")).isEqualTo(false);
    }

    @Test
    void anAllowedNameThatTakesOverASecretHasToBeAllowedAgain() {
        driver.with("copy.allow.list=users.bio");
        follow(TABLES, HIDDEN);
        assertThat(migrate("ALTER TABLE users ADD bio | UPDATE users SET bio = 'seen'"))
                .contains("bio='seen'");

        assertThat(migrate("ALTER TABLE users DROP bio | ALTER TABLE users RENAME ssn TO bio") + restart())
                .doesNotContain("SECRET");
        assertThat(withheld()).containsEntry("users.bio", "copy.allow.list=users.bio,(users.bio)");
        assertThat(restart("copy.allow.list=users.bio,(users.bio)")).contains("bio='SECRET-1'");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '@', textBlock = """
            column.mask.with.2.chars=(users.title) @ plan='free', title='**'}
            table.include.list=users,z,(posts) @ {id=7, title='seen'}
            column.include.list=z.n,users.id,notes.id,(posts.title),(posts.id) @ {id=7, title='seen'}
            """)
    void aNameThatIsMaskedOrSpelledOutNeedsNoApproval(String setting, String arrives) {
        follow(
                TABLES,
                setting,
                setting.startsWith("column") ? "table.exclude.list=tokens" : "column.exclude.list=users.ssn");

        assertThat(migrate(
                        "CREATE TABLE posts (id INTEGER PRIMARY KEY, title, ssn) | INSERT INTO posts VALUES (7, 'seen', 'x')"
                                + " | ALTER TABLE users ADD title | UPDATE users SET title = 'x'"))
                .contains(arrives);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '@', quoteCharacter = '^', textBlock = """
            TEXT @ upper(ssn) @ 'SECRET-1'
            INTEGER @ 987654320 + substr(ssn, -1) @ 987654321
            """)
    void aMaskAdmitsNoKey(String type, String derived, String secret) {
        follow(TABLES, "column.mask.with.2.chars=.*\\.ssn", "table.exclude.list=tokens");

        assertThat(migrate(
                        "CREATE TABLE lookup (plain %s PRIMARY KEY, ssn) | INSERT INTO lookup SELECT %s, ssn FROM users"
                                .formatted(type, derived)))
                .doesNotContain("app.lookup");
        assertThat(withheld()).containsOnlyKeys("lookup.plain");
        assertThat(restart(requireNonNull(withheld().get("lookup.plain")))).contains("plain=" + secret + ", ssn='**'");
    }

    @Test
    void aRestartRepeatsTheSameRecords() {
        follow(TABLES, HIDDEN);
        migrate("SELECT 1");
        commitEach(
                "ALTER TABLE users ADD c | UPDATE users SET c = ssn | ALTER TABLE users DROP ssn | UPDATE users SET nick = 'x' | INSERT INTO z VALUES (1)");
        List<SourceRecord> first = driver.takeThrough(record -> record.topic().equals("app.z"));

        assertThat(Records.summaries(driver.start().take(first.size()))).isEqualTo(Records.summaries(first));
        assertThat(migrate("SELECT 1")).doesNotContain("app.users");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '@', textBlock = """
            CREATE TABLE saved AS SELECT * FROM users; ALTER TABLE users RENAME ssn TO tax @ .*
            ALTER TABLE users DROP plan; ALTER TABLE users RENAME ssn TO plan @ ''
            ALTER TABLE tokens RENAME TO t; ALTER TABLE t ADD more; CREATE TABLE s AS SELECT * FROM users; ALTER TABLE s RENAME ssn TO tax @ .*
            """)
    void aMigrationThatNoStreamSawIsStillCaught(String script, String allowed) {
        driver.with("copy.allow.list=" + allowed);
        follow(TABLES, HIDDEN);
        driver.close();
        execute(script);
        driver.resetOffsets();

        assertThat(restart()).contains("nick='bob'").doesNotContain("SECRET");
    }

    @Test
    void theContractOutlivesTheStoreAndWithoutItARenameIsRefused() throws IOException {
        assumeLocal();
        Path state = directory.resolve("state");
        driver.with("state.dir=" + state, "snapshot.mode=when_needed");
        follow(TABLES, HIDDEN);
        migrate("ALTER TABLE users RENAME ssn TO tax");
        driver.close();
        delete(state.resolve("test"));
        assertThat(restart()).contains("nick='bob'").doesNotContain("SECRET");

        driver.close();
        delete(state.resolve(ContractFile.FOLDER));
        assertThatThrownBy(this::restart).hasMessageContainingAll("users.ssn", "give its new name");
        assertThat(restart("column.exclude.list=(users.ssn)", "snapshot.request.id=1"))
                .contains("nick='bob'")
                .doesNotContain("SECRET");
    }

    @Test
    void aFleetsNamesAreApprovedTogetherAndALateTenantAddsNone() throws IOException {
        Path tenants = Files.createDirectory(directory.resolve("tenants"));
        database = tenants.resolve("a.db");
        app.create(database, TABLES);
        app.create(tenants.resolve("b.db"), TABLES + "; ALTER TABLE users ADD bio");
        driver.with("database.glob=" + tenants + "/**").with(HIDDEN).start();
        assertThat(migrate("ALTER TABLE users ADD bio DEFAULT 'seen'") + migrate("UPDATE users SET nick = ''"))
                .contains("bio='seen'");

        driver.close();
        database = tenants.resolve("c.db");
        app.create(
                database,
                TABLES
                        + "; ALTER TABLE users RENAME ssn TO tax; UPDATE users SET nick = 'late'; INSERT INTO z VALUES (1)");
        driver.start();
        assertThat(untilMarker()).contains("nick='late'").doesNotContain("SECRET");
        assertThat(driver.metric("streaming", "NumberOfDatabases")).isEqualTo(3L);
    }

    @Test
    void aNewTenantThatRunsThroughOldMigrationsCostsNoNameItsApproval() throws IOException {
        Path tenants = Files.createDirectory(directory.resolve("tenants"));
        app.create(tenants.resolve("a.db"), TABLES);
        database = tenants.resolve("b.db");
        app.create(database, "CREATE TABLE z (n)");
        driver.with("database.glob=" + tenants + "/*.db").with(HIDDEN);
        restart();

        assertThat(migrate("""
                CREATE TABLE users (id INTEGER PRIMARY KEY, login TEXT, old TEXT, plan TEXT) \
                | ALTER TABLE users RENAME login TO nick | ALTER TABLE users DROP old | ALTER TABLE users ADD ssn TEXT \
                | INSERT INTO users VALUES (1, 'new', 'pro', 'SECRET')""")).contains("nick='new', plan='pro'").doesNotContain("SECRET");
        assertThat(withheld()).isEmpty();
    }

    private static void delete(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }
}
