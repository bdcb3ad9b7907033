package io.rowtail.it;

import io.rowtail.rig.Jars;
import io.rowtail.rig.Rig;
import io.rowtail.rig.Worker;
import io.rowtail.testing.Application;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The built archive, found by {@code plugin.discovery=service_load}, on the newest and the oldest worker. */
class StreamingIT {
    @AutoClose
    private final Application app = new Application();

    @TempDir
    Path directory;

    @Test
    void streamsAndResumesOnKafka44() throws Exception {
        MainScenario.run("newest", new Local(Rig.shared().worker(), directory.resolve("app.db"), app));
    }

    @Test
    void streamsAndResumesOnKafka39() throws Exception {
        try (Worker worker =
                Rig.shared().start(new Worker.Options("oldest").impatient().runtime(Jars.CONNECT_3_9))) {
            MainScenario.run("oldest", new Local(worker, directory.resolve("app.db"), app));
        }
    }

    private record Local(Worker worker, Path database, Application app) implements MainScenario.Deployment {
        @Override
        public String bootstrapServers() throws IOException {
            return Rig.shared().broker().address();
        }

        @Override
        public String workerUrl() {
            return worker.url();
        }

        @Override
        public void execute(String script) {
            app.execute(database, script);
        }

        @Override
        public void stopWorker() {
            worker.stop();
        }

        @Override
        public void startWorker() throws IOException {
            app.disconnect(database);
            worker.start();
        }
    }
}
