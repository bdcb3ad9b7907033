package io.rowtail.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rowtail.agent.client.AgentClient;
import io.rowtail.agent.protocol.AccessToken;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Only the checks run here: nothing is bound, looked up or connected. */
class AgentAddressTest {
    @ParameterizedTest
    @ValueSource(strings = {"0.0.0.0", "::", "192.0.2.1"})
    void anyAddressButLoopbackNeedsTls(String host) throws Exception {
        InetSocketAddress address = new InetSocketAddress(InetAddress.getAllByName(host)[0], 7470);

        assertThatThrownBy(() -> new Listener(address, null)).hasMessageContaining("Add --tls-keystore");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "http://db.invalid:7470",
                "http://127.0.0.1.invalid",
                "https://user:hunter2@db.invalid",
                "https://db.invalid?token=hunter2",
                "db.invalid:7470",
                "jdbc:sqlite:/data/app.db"
            })
    void aUrlThatCouldGiveASecretAwayIsRefusedAndNotRepeated(String url) {
        assertThatThrownBy(() -> AgentClient.parseUrl(url))
                .hasMessageContaining("https")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aTokenIsWhatAnEditorSavedWithoutItsWrapping() {
        assertThat(new AccessToken("\uFEFF" + TestAgent.TOKEN + "\r\n").isIn("bearer " + TestAgent.TOKEN))
                .isTrue();
        assertThatThrownBy(() -> new AccessToken("short")).hasMessageContaining("openssl rand");
    }
}
