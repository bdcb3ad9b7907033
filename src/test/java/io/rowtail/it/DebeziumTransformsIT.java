package io.rowtail.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.rig.Connector;
import io.rowtail.rig.Message;
import io.rowtail.rig.Project;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Topics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Debezium's own transforms, set up as in docs/deployment.md. */
class DebeziumTransformsIT {
    @TempDir
    Path directory;

    @Test
    void extractNewRecordStateFlattensTheEnvelopes() throws IOException, SQLException {
        try (AppDatabase database = AppDatabase.create(
                        directory.resolve("app.db"),
                        "CREATE TABLE users (id INTEGER PRIMARY KEY, plan TEXT DEFAULT 'free'); INSERT INTO users (id) VALUES (1)");
                Connector connector = deploy("flat", database);
                Topics users = Rig.shared().broker().topics("flat\\.users")) {
            assertThat(value(users.take())).isEqualTo("{id:1,plan:free,__deleted:false,__op:r,__table:users}");

            database.execute(
                    "INSERT INTO users VALUES (2, 'pro'); UPDATE users SET plan = NULL WHERE id = 1; DELETE FROM users WHERE id = 2");

            assertThat(users.take(4))
                    .map(DebeziumTransformsIT::value)
                    .containsExactly(
                            "{id:2,plan:pro,__deleted:false,__op:c,__table:users}",
                            "{id:1,plan:null,__deleted:false,__op:u,__table:users}",
                            "{id:2,plan:pro,__deleted:true,__op:d,__table:users}",
                            "null");
            connector.checkHealthy();
        }
    }

    @Test
    void extractSchemaToNewRecordDescribesTheSentColumns() throws IOException, SQLException {
        try (AppDatabase database = AppDatabase.create(
                        directory.resolve("app.db"),
                        "CREATE TABLE t (price DECIMAL(10, 2), loose, secret TEXT); INSERT INTO t VALUES (1.5, 1, 'a')");
                Connector connector = Rig.shared()
                        .worker()
                        .connector("described")
                        .create(Rig.settings(
                                database.path(),
                                "described",
                                "column.propagate.source.type",
                                ".*",
                                "column.exclude.list",
                                "t.secret",
                                "transforms",
                                "schema",
                                "transforms.schema.type",
                                "io.debezium.transforms.ExtractSchemaToNewRecord"));
                Topics rows = Rig.shared().broker().topics("described\\.t")) {
            assertThat(rows.take().value().at("/sourceSchema/table/columns"))
                    .map(column -> Stream.of("name", "typeName", "length", "scale")
                            .map(field -> column.path(field).asText())
                            .collect(joining(" ")))
                    .containsExactly("price DECIMAL 10 2", "loose ANY null null", "_rowid_ INTEGER null null");
            connector.checkHealthy();
        }
    }

    @Test
    void eventRouterPublishesTheOutbox() throws IOException, SQLException {
        String table = Files.readAllLines(Project.ROOT.resolve("docs/deployment.md")).stream()
                .filter(line -> line.startsWith("CREATE TABLE outbox"))
                .findFirst()
                .orElseThrow();
        try (AppDatabase database = AppDatabase.create(
                        directory.resolve("app.db"),
                        table + "INSERT INTO outbox VALUES (NULL, 'order', '7', 'Placed', '{\"total\":19}')");
                Connector connector = deploy("outbox", database);
                Topics orders = Rig.shared().broker().topics("outbox\\.event\\.order")) {
            assertThat(value(orders.take())).isEqualTo("{total:19}");

            // In one transaction, an id that is used again would make this an update.
            database.execute("""
                    BEGIN;
                    DELETE FROM outbox;
                    INSERT INTO outbox VALUES (NULL, 'order', '7', 'Shipped', '{"carrier":"rail"}');
                    COMMIT
                    """);

            ConsumerRecord<byte[], byte[]> shipped = orders.takeRecord();
            assertThat(Message.of(shipped).key().asText()).isEqualTo("7");
            assertThat(value(Message.of(shipped))).isEqualTo("{carrier:rail}");
            assertThat(shipped.headers().lastHeader("id").value())
                    .asString(UTF_8)
                    .isEqualTo("2");
            connector.checkHealthy();
        }
    }

    private static Connector deploy(String example, AppDatabase database) throws IOException {
        Map<String, String> settings = Project.documentedSettings(example);
        settings.put("database.path", database.path().toString());
        return Rig.shared().worker().connector(example).create(settings);
    }

    private static String value(Message message) {
        return message.value().toString().replace("\"", "");
    }
}
