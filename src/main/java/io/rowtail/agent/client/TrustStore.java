package io.rowtail.agent.client;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** The certificates to trust in place of Java's own. */
public final class TrustStore {
    private final Path file;
    private final @Nullable String password;

    /** The password is that of a PKCS #12 or JKS file. Without one, the file holds PEM certificates. */
    public TrustStore(Path file, @Nullable String password) {
        this.file = file;
        this.password = password;
    }

    SSLContext context() {
        try {
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(password == null ? certificates() : KeyStore.getInstance(file.toFile(), password.toCharArray()));
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, trust.getTrustManagers(), null);
            return context;
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw new UntrustedAgentException(
                    "Cannot read the trust store %s: %s. Give a file of PEM certificates and no password, or a PKCS #12 or JKS file and its password."
                            .formatted(file, e),
                    e);
        }
    }

    private KeyStore certificates() throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        try (InputStream in = Files.newInputStream(file)) {
            for (Certificate certificate :
                    CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                store.setCertificateEntry(Integer.toString(store.size()), certificate);
            }
        }
        if (store.size() == 0) {
            throw new IOException("It holds no certificate");
        }
        return store;
    }
}
