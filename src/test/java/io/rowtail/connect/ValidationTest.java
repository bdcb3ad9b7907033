package io.rowtail.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.connect.config.Offsets;
import io.rowtail.connect.config.SignalSettings;
import io.rowtail.connect.config.SourceOffset;
import io.rowtail.store.Position;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.errors.ConnectException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValidationTest extends ConnectorFixture {
    private static final String USERS =
            "CREATE TABLE users (email TEXT PRIMARY KEY, name TEXT); CREATE TABLE \"a$1\" (n)";

    @Test
    void spacesLetterCaseAndBlanksAreTolerated() {
        app.create(database, USERS);

        assertThat(errors(
                        "database.path= " + database + " ",
                        "topic.prefix= app ",
                        "database.glob=",
                        "max.batch.size=",
                        "snapshot.mode= NO_DATA",
                        "table.include.list= Users , main\\.users, a$1, (later), log_\\d{1,3},",
                        "message.key.columns= users : NAME , email ;",
                        "column.types= users.name : JSON"))
                .isEmpty();
        assertThat(directory.resolve(".app.db-rowtail")).doesNotExist();
    }

    @Test
    void spacesChangeNothingAboutSignals() {
        app.create(database, USERS);

        assertThat(new SignalSettings(Map.of("topic.prefix", " app ")).topic()).isEqualTo("app-signal");
        assertThat(errors("capture.mode= three-phase ", "signal.enabled.channels=kafka"))
                .containsKey("signal.enabled.channels");
    }

    @Test
    void everyMistakeIsReportedAgainstItsKey() {
        app.create(database, USERS);

        Map<String, String> errors = errors(
                "topic.prefix=my app",
                "snapshot.mode=sometimes",
                "max.batch.size=many",
                "skipped.operations=c,x",
                "table.include.list=users,public.orders",
                "table.exclude.list=(",
                "column.exclude.list=users.nmae",
                "column.types=users.name:money",
                "column.mask.with.3.chars=users.email",
                "column.mask.with.chars=users.name",
                "column.mask.hash.ROT13.with.salt.x=users.name",
                "snapshot.request.tables=users",
                "state.dir=" + database.resolve("below"));

        assertThat(errors)
                .containsOnlyKeys(
                        "topic.prefix",
                        "snapshot.mode",
                        "max.batch.size",
                        "skipped.operations",
                        "table.include.list",
                        "table.exclude.list",
                        "column.exclude.list",
                        "column.types",
                        "column.mask.with.3.chars",
                        "column.mask.with.chars",
                        "column.mask.hash.ROT13.with.salt.x",
                        "snapshot.request.id",
                        "state.dir");
        assertThat(errors.get("table.include.list")).contains("no table 'public.orders'");
        assertThat(errors.get("column.mask.with.3.chars")).contains("part of the record key");
        assertThat(errors("message.key.columns=users:missing").get("message.key.columns"))
                .contains("no column 'missing'");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '#',
            value = {
                "signal.enabled.channels=kafka, Source # signal.enabled.channels        # writes nothing to the database",
                "signal.enabled.channels=jmx           # signal.enabled.channels        # no signal channel 'jmx'",
                "signal.enabled.channels=kafka         # signal.kafka.bootstrap.servers # Give the brokers",
                "signal.kafka.topic=signals            # signal.enabled.channels        # no signal is read",
                "signal.data.collection=main.signals   # signal.data.collection         # writes nothing to the database",
                "signal.consumer.fetch.min.bytes=many  # signal.consumer.fetch.min.bytes # Not a number",
                "signal.kafka.topic=app signals        # signal.kafka.topic             # Use 1 to 249",
                "notification.sink.topic.name=a,b      # notification.sink.topic.name   # Use 1 to 249",
                "notification.enabled.channels=mail    # notification.enabled.channels  # not one of sink",
                "notification.enabled.channels=sink    # notification.sink.topic.name   # Name the topic"
            })
    void aChannelThatCannotWorkIsRefused(String setting, String key, String reason) {
        app.create(database, USERS);

        assertThat(errors(setting).get(key)).contains(reason);
    }

    @Test
    void settingThatWouldHideDataIsNeverIgnored() {
        app.create(database, USERS);
        List<String> refused = List.of(
                "column.blacklist",
                "table.whitelist",
                "column.exclude",
                "columns.exclude.list",
                "column_exclude_list",
                "field.exclude.list",
                "exclude.columns",
                "post.processors",
                "snapshot_mode",
                "skip.operations",
                "message.key.column",
                "snapshot.select.statement.overrides",
                "snapshot.include.collection.list");
        for (String key : refused) {
            assertThat(errors(key + "=users.name")).containsOnlyKeys(key);
        }
        assertThat(errors("column.exclude.list=users.name", "Column.Exclude.List=a$1.n"))
                .containsOnlyKeys("Column.Exclude.List");
        assertThat(errors("database.path=", "database.glob=" + directory + "/*.db", "database.include.list=x"))
                .containsOnlyKeys("database.include.list");
        assertThat(errors("table.ignore.builtin=true", "schema.include.list=public", "database.include.list=app"))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            snapshot.mode=schema_only                                | use no_data
            snapshot.mode=Never                                      | use no_data
            database.path=jdbc:sqlite:/data/app.db                   | the prefix 'jdbc:sqlite:'
            database.path=file:app.db?mode=ro                        | the prefix 'file:'
            column.types=users.id:decimal(10,2), users.name:string   | comma after 'decimal(10,2)'. Separate the entries with a semicolon
            column.types=users.id:timestamp(hours)                   | The units are seconds
            column.types=name:string                                 | no table.column or declared type 'name'
            topic.delimiter=/                                        | ASCII letters
            """)
    void messageNamesTheCause(String setting, String message) {
        app.create(database, USERS);

        assertThat(errors(setting).toString())
                .startsWith("{" + setting.split("=", 2)[0] + "=")
                .contains(message);
    }

    @Test
    void patternThatHidesNothingIsRefused() {
        app.create(database, USERS);
        for (String setting : List.of(
                "column.exclude.list=public.users.(name|ssn)",
                "column.exclude.list=.*\\.nmae",
                "column.mask.with.3.chars=public.*.name",
                "table.exclude.list=public\\.user.*",
                "table.include.list=,",
                "message.key.columns=users:,")) {
            assertThat(errors(setting)).containsOnlyKeys(setting.substring(0, setting.indexOf('=')));
        }
        assertThat(errors("table.exclude.list=tmp_.*", "column.exclude.list=(.*\\.password)"))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '@', textBlock = """
                    column.mask.with.8.chars @ public.users.name @ no schema 'public'. Write users.name.
                    column.exclude.list @ public\\.users\\.(name|ssn) @ no schema 'public'
                    column.exclude.list @ dbo.invoices.card @ no schema 'dbo'
                    table.include.list @ public.users @ no schema 'public'. Write users.
                    table.exclude.list @ public\\.user.* @ no schema 'public'
                    table.include.list @ people @ people is a view
                    column.exclude.list @ people.name @ people is a view
                    column.exclude.list @ users.name;users.email @ with commas
                    table.exclude.list @ users orders @ with commas
                    column.exclude.list @ users:name @ Write users.name.
                    column.exclude.list @ "users"."name" @ Write users.name.
                    column.exclude.list @ name @ as table.column
                    table.exclude.list @ users.name @ That is a column
                    """)
    void patternThatCanNeverMatchIsRefusedWithItsCauseEvenInParentheses(String key, String pattern, String cause) {
        app.create(database, USERS + "; CREATE VIEW people AS SELECT * FROM users");

        for (String text : List.of(pattern, "(" + pattern + ")")) {
            assertThat(errors(key + "=" + text).get(key)).contains(cause).doesNotContain("parentheses");
        }
    }

    @Test
    void misspelledColumnIsShownItsNeighbours() {
        app.create(database, USERS);

        assertThat(errors("column.exclude.list=users.nmae").get("column.exclude.list"))
                .contains("That table has email, name.")
                .doesNotContain("(users.nmae)");
        assertThat(errors("message.key.columns=.*:nmae")).containsOnlyKeys("message.key.columns");
        assertThat(errors("message.key.columns=.*:name", "column.exclude.list=(users.ssn), (later.name), (main.a.b.c)"))
                .isEmpty();
    }

    @Test
    void refusedKeyIsBlamedOnTheSettingThatHidesIt() {
        app.create(database, "CREATE TABLE t (a, b, PRIMARY KEY (a, b))");
        assertThat(errors("column.mask.hash.SHA-256.with.salt.x=t.a", "column.exclude.list=t.b"))
                .containsOnlyKeys("column.exclude.list");
    }

    @Test
    void globThatNamesADirectoryIsRefused() {
        for (String glob : List.of("", "/", "/*/")) {
            assertThat(errors("database.path=", "database.glob=" + directory + glob))
                    .containsOnlyKeys("database.glob");
        }
    }

    @Test
    void transactionTopicMayNotCollideWithATable() {
        app.create(database, "CREATE TABLE tx_log (n)");
        assertThat(errors("provide.transaction.metadata=true", "topic.transaction=tx.log"))
                .containsOnlyKeys("topic.transaction");
    }

    @Test
    void requiredSettingsAreAskedFor() {
        assertThat(errors("database.path=", "topic.prefix=")).containsOnlyKeys("database.path", "topic.prefix");
        assertThat(errors("database.glob=" + directory + "/*.db").get("database.glob"))
                .contains("not both");
    }

    @Test
    void unusableDatabaseIsReportedAgainstItsPath() throws IOException {
        assertThat(errors()).containsOnlyKeys("database.path");
        assertThat(database).doesNotExist();
        assertThat(errors("database.path=" + directory)).containsOnlyKeys("database.path");
        assertThat(errors("database.path=" + Files.writeString(directory.resolve("text"), "x".repeat(200))))
                .containsOnlyKeys("database.path");

        execute(USERS);
        assertThat(errors()).as("in the default journal mode").isEmpty();
    }

    @Test
    void fleetNeedsItsDirectoryAndKnowsItsColumns() {
        app.create(database, USERS);

        assertThat(errors("database.path=", "database.glob=" + directory + "/absent/*.db"))
                .containsOnlyKeys("database.glob");
        assertThat(errors("database.path=", "database.glob=" + directory + "/[.db"))
                .containsOnlyKeys("database.glob");
        assertThat(errors(
                        "database.path=",
                        "database.glob=" + directory + "/*.db",
                        "column.mask.with.1.chars=users.nmae"))
                .containsOnlyKeys("column.mask.with.1.chars");
    }

    @Test
    void alteredOffsetsAreCheckedButAResetIsAlwaysAllowed() {
        SqliteSourceConnector connector = new SqliteSourceConnector();
        Map<String, ?> offset =
                Offsets.of(new SourceOffset(new Position(new UUID(1, 2), 3, 4, 5, 6, 7, 8), SourceOffset.Part.ROW, -9));
        Map<String, Object> damaged = new HashMap<>(offset);
        damaged.put("frame", "five");

        assertThat(connector.alterOffsets(
                        settings(),
                        Map.of(Map.of("server", "app"), offset, Map.of("heartbeat", "app"), Map.of("version", 1L))))
                .isTrue();
        assertThat(connector.alterOffsets(Map.of(), Collections.singletonMap(Map.of("any", "thing"), null)))
                .isTrue();
        assertThatThrownBy(() -> connector.alterOffsets(settings(), Map.of(Map.of("server", "app"), damaged)))
                .isInstanceOf(ConnectException.class)
                .hasMessageContaining("'frame'");
        assertThatThrownBy(() -> connector.alterOffsets(settings(), Map.of(Map.of("server", "other"), offset)))
                .hasMessageContaining("{server=app}");
    }

    @Test
    void theConnectorsOwnFolderInTheStateDirectoryMayHoldNothingForeign() throws IOException {
        app.create(database, USERS);
        String state = "state.dir=" + directory;
        String[] fleet = {state, "database.path=", "database.glob=" + directory + "/*.db"};
        assertThat(errors(state)).isEmpty();
        assertThat(errors(fleet)).isEmpty();

        Files.writeString(Files.createDirectory(directory.resolve("app")).resolve("synced"), "mine");

        assertThat(errors(state).get("state.dir")).contains("holds synced");
        assertThat(errors(fleet).get("state.dir")).contains("holds synced");
    }

    @Test
    void aFullTextTableIsNamedInOneWayOnly() {
        app.create(database, "CREATE VIRTUAL TABLE docs USING fts5(body)");

        assertThat(errors("table.include.list=docs", "column.exclude.list=docs.body"))
                .isEmpty();
        assertThat(errors("table.include.list=docs,docs_content").get("table.include.list"))
                .contains("Name only one of the two");
    }

    @Test
    void namingWhatCannotBeCapturedSaysWhatToNameInstead() {
        app.create(database, USERS + "; CREATE VIRTUAL TABLE search USING fts5(name, content=users)");

        assertThat(errors("table.include.list=search").get("table.include.list"))
                .contains("search is a full-text index of users");
    }

    private Map<String, String> settings(String... more) {
        Map<String, String> settings = TaskDriver.parse("topic.prefix=app", "database.path=" + database);
        settings.putAll(TaskDriver.parse(more));
        return settings;
    }

    private Map<String, String> errors(String... more) {
        Map<String, String> errors = new TreeMap<>();
        for (ConfigValue value :
                new SqliteSourceConnector().validate(settings(more)).configValues()) {
            if (!value.errorMessages().isEmpty()) {
                errors.put(value.name(), String.join("\n", value.errorMessages()));
            }
        }
        return errors;
    }
}
