package io.rowtail.it;

import io.rowtail.rig.Jars;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Worker;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The built archive, found by {@code plugin.discovery=service_load}, on the newest and the oldest worker. */
class StreamingIT {
    @TempDir
    Path directory;

    @Test
    void streamsAndResumesOnKafka44() throws Exception {
        MainScenario.run("newest", new Local(Rig.shared().worker(), directory.resolve("app.db")));
    }

    @Test
    void streamsAndResumesOnKafka39() throws Exception {
        try (Worker worker =
                Rig.shared().start(new Worker.Options("oldest").impatient().runtime(Jars.CONNECT_3_9))) {
            MainScenario.run("oldest", new Local(worker, directory.resolve("app.db")));
        }
    }

    private record Local(Worker worker, Path database) implements MainScenario.Deployment {
        @Override
        public String bootstrapServers() throws IOException {
            return Rig.shared().broker().address();
        }

        @Override
        public String workerUrl() {
            return worker.url();
        }

        @Override
        public void execute(String script) throws SQLException {
            try (Connection connection = DriverManager.getConnection("jdbc:sqlite:" + database);
                    Statement statement = connection.createStatement()) {
                statement.executeUpdate(script);
            }
        }

        @Override
        public void stopWorker() {
            worker.stop();
        }

        @Override
        public void startWorker() throws IOException {
            worker.start();
        }
    }
}
