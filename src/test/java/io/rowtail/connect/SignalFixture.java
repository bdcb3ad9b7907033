package io.rowtail.connect;

import io.rowtail.rig.Rig;
import java.io.IOException;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** The connector with a signal topic of its own on a real broker, and notifications on the topic {@code notes}. */
abstract class SignalFixture extends ConnectorFixture {
    private final String topic = "signals-" + UUID.randomUUID();
    private KafkaProducer<String, String> producer;

    @BeforeEach
    void openChannels() throws IOException {
        String broker = Rig.shared().broker().address();
        producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", broker, "linger.ms", 0), new StringSerializer(), new StringSerializer());
        driver.with(
                "signal.enabled.channels=kafka",
                "signal.kafka.topic=" + topic,
                "signal.kafka.bootstrap.servers=" + broker,
                "signal.consumer.fetch.max.wait.ms=50",
                "notification.enabled.channels=sink",
                "notification.sink.topic.name=notes");
    }

    @AfterEach
    void closeProducer() {
        producer.close();
    }

    /** The data's fields may have ' in the place of ". */
    void signal(String id, String action, String data) {
        send(
                "app",
                "{'id': '%s', 'type': '%s-snapshot', 'data': {%s}}"
                        .formatted(id, action, data)
                        .replace('\'', '"'));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A test fails without its signal.
    void send(String key, String value) {
        producer.send(new ProducerRecord<>(topic, key, value));
        producer.flush();
    }
}
