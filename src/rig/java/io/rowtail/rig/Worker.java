package io.rowtail.rig;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;

/** A distributed Connect worker, set up by config/worker.properties, with the plugin from the built archive. */
public final class Worker extends Server {
    private final String id = HOST + ":" + freePort();
    private final List<String> javaOptions;
    private final Jars runtime;
    private final String configuration;

    /** How a worker differs from the usual one. Workers started from the same options form one cluster. */
    public static final class Options {
        private final String group;
        private final List<Path> plugins = new ArrayList<>();
        private final Map<String, String> properties = new HashMap<>();
        private Jars runtime = Jars.CONNECT_4_4;

        public Options(String group) {
            this.group = group;
        }

        public Options runtime(Jars runtime) {
            this.runtime = runtime;
            return this;
        }

        public Options plugin(Path pluginPath) {
            plugins.add(pluginPath);
            return this;
        }

        public Options exactlyOnce() {
            return with("exactly.once.source.support", "enabled");
        }

        /** Notices a dead worker and stores offsets in seconds, where production settings would slow a test. */
        public Options impatient() {
            return with("session.timeout.ms", "3250")
                    // A worker also learns of each rebalance from a heartbeat.
                    .with("heartbeat.interval.ms", "250")
                    .with("scheduled.rebalance.max.delay.ms", "0")
                    .with("offset.flush.interval.ms", "500");
        }

        public Options with(String property, String value) {
            properties.put(property, value);
            return this;
        }
    }

    Worker(Home home, List<String> javaOptions, Broker broker, Path rowtail, Options options) throws IOException {
        super(home, "KILL");
        this.javaOptions = javaOptions;
        this.runtime = options.runtime;
        Properties properties = Project.workerProperties();
        properties.put("bootstrap.servers", broker.address());
        properties.put("listeners", url());
        properties.put("group.id", options.group);
        for (String store : List.of("config", "offset", "status")) {
            properties.put(store + ".storage.topic", "_" + options.group + "-" + store);
        }
        properties.put("offset.storage.partitions", "1");
        properties.put("status.storage.partitions", "1");
        properties.put(
                "plugin.path",
                rowtail + options.plugins.stream().map(path -> "," + path).collect(joining()));
        properties.putAll(options.properties);
        configuration = store(properties);
    }

    /** The worker's name in a task's status. */
    public String id() {
        return id;
    }

    public String url() {
        return "http://" + id;
    }

    /** The connector of this name, which need not exist yet, as seen through this worker. */
    public Connector connector(String name) {
        return new Connector(url(), name);
    }

    @Override
    List<String> command() throws IOException {
        return java(javaOptions, runtime, "org.apache.kafka.connect.cli.ConnectDistributed", configuration);
    }

    @Override
    boolean isReady(String output) {
        return output.contains("Finished starting connectors and tasks")
                && output.contains("REST resources initialized");
    }
}
