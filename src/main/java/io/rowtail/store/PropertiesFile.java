package io.rowtail.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.support.SharedFile;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Properties;
import java.util.TreeMap;
import java.util.zip.CRC32C;

/** A small file of a store that has a format number and a checksum, and is replaced atomically. */
final class PropertiesFile {
    static final int FORMAT = 2;
    static final String DRAFT = ".new";
    static final String HEADING = "A Rowtail store. Do not edit.";
    private static final int MAX_BYTES = 64 << 20;

    private PropertiesFile() {}

    static void write(Disk disk, String name, Properties properties) throws IOException {
        if (!disk.isDurable()) {
            return;
        }
        properties.putIfAbsent("format", Integer.toString(FORMAT));
        properties.setProperty("checksum", checksum(properties));
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        properties.store(text, HEADING);
        if (text.size() > MAX_BYTES) {
            throw new IOException("its file %s would pass 64 MiB, as too much is unacknowledged".formatted(name));
        }
        try (SharedFile file = disk.open(name + DRAFT)) {
            file.resize(0);
            file.write(0, text.toByteArray(), text.size());
            file.sync();
        }
        disk.rename(name + DRAFT, name);
        disk.syncDirectory();
    }

    static Properties read(Disk disk, String name) throws IOException {
        return read(disk.open(name), disk.directory(), name);
    }

    /** Needs no lock, and changes nothing. */
    static Properties read(Path store, String name) throws IOException {
        return read(new SharedFile(store.resolve(name), "r"), store, name);
    }

    private static Properties read(SharedFile file, Path store, String name) throws IOException {
        Properties properties = new Properties();
        try (file) {
            byte[] text = new byte[(int) Math.min(file.size(), MAX_BYTES)];
            properties.load(new ByteArrayInputStream(text, 0, file.read(0, text, 0, text.length)));
            int format = format(properties);
            if (format > FORMAT) {
                throw new StoreLostException(
                        store.toString(),
                        "has format %d, from a newer Rowtail; this one reads format %d".formatted(format, FORMAT));
            }
            Object expected = properties.remove("checksum");
            if (checksum(properties).equals(expected)) {
                return properties;
            }
        } catch (IllegalArgumentException malformed) {
            // Reported below, like any other damage.
        }
        throw new StoreLostException(store.toString(), "has a damaged " + name);
    }

    static int format(Properties properties) {
        return Integer.parseInt(properties.getProperty("format", "0"));
    }

    private static String checksum(Properties properties) {
        CRC32C crc = new CRC32C();
        new TreeMap<>(properties).forEach((key, value) -> crc.update((key + "=" + value + "\n").getBytes(UTF_8)));
        return Long.toHexString(crc.getValue());
    }
}
