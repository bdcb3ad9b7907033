package io.rowtail.it;

import static org.apache.kafka.common.quota.ClientQuotaEntity.CLIENT_ID;

import io.rowtail.rig.Rig;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaAlteration.Op;
import org.apache.kafka.common.quota.ClientQuotaEntity;

/** Has the broker slow down the first task of some connectors, until this is closed. */
final class ProducerQuota implements AutoCloseable {
    private final List<String> connectors;

    ProducerQuota(double bytesPerSecond, List<String> connectors) throws IOException {
        this.connectors = connectors;
        set(bytesPerSecond);
    }

    @Override
    public void close() throws IOException {
        set(null);
    }

    private void set(Double bytesPerSecond) throws IOException {
        List<ClientQuotaAlteration> quotas = connectors.stream()
                .map(name -> new ClientQuotaEntity(Map.of(CLIENT_ID, "connector-producer-" + name + "-0")))
                .map(client -> new ClientQuotaAlteration(client, List.of(new Op("producer_byte_rate", bytesPerSecond))))
                .toList();
        try (Admin admin = Rig.shared().broker().admin()) {
            admin.alterClientQuotas(quotas)
                    .all()
                    .toCompletionStage()
                    .toCompletableFuture()
                    .join();
        }
    }
}
