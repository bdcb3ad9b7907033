package io.rowtail.rig;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Uuid;

/** A single-node KRaft broker. It stamps each record with the time of its arrival. */
public final class Broker extends Server {
    private final String address = HOST + ":" + freePort();
    private final List<String> javaOptions;
    private final String configuration;

    Broker(Home home, List<String> javaOptions) throws IOException {
        super(home, "KILL");
        this.javaOptions = javaOptions;
        String controller = HOST + ":" + freePort();
        Properties properties = new Properties();
        properties.put("node.id", "1");
        properties.put("process.roles", "broker,controller");
        properties.put("listeners", "PLAINTEXT://" + address + ",CONTROLLER://" + controller);
        properties.put("controller.listener.names", "CONTROLLER");
        properties.put("controller.quorum.voters", "1@" + controller);
        properties.put("log.dirs", directory.resolve("data").toString());
        properties.put("log.message.timestamp.type", "LogAppendTime");
        properties.put("offsets.topic.num.partitions", "1");
        properties.put("offsets.topic.replication.factor", "1");
        properties.put("transaction.state.log.num.partitions", "1");
        properties.put("transaction.state.log.replication.factor", "1");
        properties.put("transaction.state.log.min.isr", "1");
        properties.put("group.initial.rebalance.delay.ms", "0");
        properties.put("group.min.session.timeout.ms", "1000");
        configuration = store(properties);
        String cluster = "--cluster-id=" + Uuid.randomUuid();
        run(
                directory,
                java(javaOptions, Jars.BROKER, "kafka.tools.StorageTool", "format", cluster, "-c", configuration));
    }

    /** The value for bootstrap.servers. */
    public String address() {
        return address;
    }

    public Admin admin() {
        return Admin.create(Map.of("bootstrap.servers", address));
    }

    /** Reads the topics whose names match, now or later, from their beginning. */
    public Topics topics(String regex) {
        return new Topics(address, regex);
    }

    @Override
    List<String> command() throws IOException {
        return java(javaOptions, Jars.BROKER, "kafka.Kafka", configuration);
    }

    @Override
    boolean isReady(String output) {
        return output.contains("Kafka Server started");
    }
}
