package io.rowtail.agent;

import io.rowtail.rig.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;

/** A new key and its self-signed certificate, for one address. */
public record TestCertificate(Path keyStore, Path passwordFile, Path pem) {
    public static final String PASSWORD = "a password";

    public static TestCertificate make(Path directory, String address) throws IOException, GeneralSecurityException {
        TestCertificate made = new TestCertificate(
                directory.resolve("agent.p12"), directory.resolve("agent.password"), directory.resolve("agent.crt"));
        Server.run(
                directory,
                List.of(
                        Path.of(System.getProperty("java.home"), "bin", "keytool")
                                .toString(),
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=agent",
                        "-ext",
                        "san=ip:" + address,
                        "-keystore",
                        made.keyStore.toString(),
                        "-storepass",
                        PASSWORD));
        Files.writeString(made.passwordFile, PASSWORD + "\r\n");
        byte[] certificate = KeyStore.getInstance(made.keyStore.toFile(), PASSWORD.toCharArray())
                .getCertificate("mykey")
                .getEncoded();
        Files.writeString(
                made.pem,
                "-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n"
                        .formatted(Base64.getMimeEncoder().encodeToString(certificate)));
        return made;
    }
}
