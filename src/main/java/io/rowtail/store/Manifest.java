package io.rowtail.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.SharedFile;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.Collections;
import java.util.HexFormat;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.UUID;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * The file {@code store.properties}, which is replaced atomically and says what the other files mean.
 *
 * @param format that of the store's files, which is {@link #FORMAT} once it has been opened
 * @param seed that of the {@link BaseCopy}'s hashes
 * @param database the database's path, relative to the store so that both can move together
 * @param base the version that the base copy holds; null until the first copy is complete
 * @param foldingTo the number of the commit that a fold was bringing the base up to, or -1
 * @param labels whatever the store's user wants kept
 */
record Manifest(
        int format,
        long seed,
        UUID id,
        String database,
        @Nullable Commit base,
        long foldingTo,
        @Nullable Position acknowledged,
        Map<String, String> labels) {
    static final String NAME = "store.properties";
    static final String DRAFT = NAME + ".new";
    static final String HEADING = "A Rowtail store. Do not edit.";

    static final int FORMAT = 2;
    private static final int MAX_BYTES = 64 << 20;
    private static final String LABEL = "label.";
    private static final int POSITION_BYTES = 44;

    /** The same in the present format, with a new seed. */
    Manifest renewed() {
        return new Manifest(FORMAT, new SecureRandom().nextLong(), id, database, base, foldingTo, acknowledged, labels);
    }

    Manifest withBase(@Nullable Commit newBase, long newFoldingTo) {
        return new Manifest(format, seed, id, database, newBase, newFoldingTo, acknowledged, labels);
    }

    /** Keeps the map, which nobody may change afterwards. */
    Manifest with(@Nullable Position newAcknowledged, Map<String, String> newLabels) {
        return new Manifest(
                format, seed, id, database, base, foldingTo, newAcknowledged, Collections.unmodifiableMap(newLabels));
    }

    void write(Disk disk) throws IOException {
        Properties properties = new Properties();
        properties.setProperty("format", Integer.toString(format));
        properties.setProperty("seed", Long.toString(seed));
        properties.setProperty("id", id.toString());
        properties.setProperty("database", database);
        properties.setProperty("folding.to", Long.toString(foldingTo));
        if (base != null) {
            ByteBuffer bytes = ByteBuffer.allocate(Commit.BYTES);
            base.write(bytes);
            properties.setProperty("base", HexFormat.of().formatHex(bytes.array()));
        }
        if (acknowledged != null) {
            ByteBuffer bytes = ByteBuffer.allocate(POSITION_BYTES);
            bytes.putLong(acknowledged.salt1()).putLong(acknowledged.salt2()).putLong(acknowledged.frame());
            bytes.putLong(acknowledged.transaction())
                    .putInt(acknowledged.section())
                    .putLong(acknowledged.index());
            properties.setProperty("acknowledged", HexFormat.of().formatHex(bytes.array()));
        }
        labels.forEach((key, value) -> properties.setProperty(LABEL + key, value));
        properties.setProperty("checksum", checksum(properties));
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        properties.store(text, HEADING);
        try (SharedFile file = disk.open(DRAFT)) {
            file.resize(0);
            file.write(0, text.toByteArray(), text.size());
            file.sync();
        }
        disk.rename(DRAFT, NAME);
        disk.syncDirectory();
    }

    static Manifest read(Disk disk) throws IOException {
        return read(disk.open(NAME), disk.directory().toString());
    }

    /** Closes the file. */
    static Manifest read(SharedFile file, String store) throws IOException {
        Properties properties = new Properties();
        try (file) {
            byte[] text = new byte[(int) Math.min(file.size(), MAX_BYTES)];
            properties.load(new ByteArrayInputStream(text, 0, file.read(0, text, 0, text.length)));
            int format = Integer.parseInt(properties.getProperty("format", "0"));
            if (format > FORMAT) {
                throw new StoreLostException(
                        store,
                        "has format %d, from a newer Rowtail; this one reads format %d".formatted(format, FORMAT));
            }
            Object expected = properties.remove("checksum");
            if (checksum(properties).equals(expected)) {
                return parse(properties);
            }
        } catch (IllegalArgumentException malformed) {
            // Reported below, like any other damage.
        }
        throw new StoreLostException(store, "has a damaged " + NAME);
    }

    private static Manifest parse(Properties properties) {
        UUID id = UUID.fromString(properties.getProperty("id"));
        ByteBuffer base = hex(properties.getProperty("base"));
        ByteBuffer at = hex(properties.getProperty("acknowledged"));
        Map<String, String> labels = new TreeMap<>();
        for (String key : properties.stringPropertyNames()) {
            if (key.startsWith(LABEL)) {
                labels.put(key.substring(LABEL.length()), properties.getProperty(key));
            }
        }
        return new Manifest(
                Integer.parseInt(properties.getProperty("format")),
                Long.parseLong(properties.getProperty("seed", "0")),
                id,
                properties.getProperty("database"),
                base == null ? null : Commit.read(base),
                Long.parseLong(properties.getProperty("folding.to")),
                at == null
                        ? null
                        : new Position(
                                id, at.getLong(), at.getLong(), at.getLong(), at.getLong(), at.getInt(), at.getLong()),
                Map.copyOf(labels));
    }

    private static @Nullable ByteBuffer hex(@Nullable String text) {
        return text == null ? null : ByteBuffer.wrap(HexFormat.of().parseHex(text));
    }

    private static String checksum(Properties properties) {
        CRC32C crc = new CRC32C();
        new TreeMap<>(properties).forEach((key, value) -> crc.update((key + "=" + value + "\n").getBytes(UTF_8)));
        return Long.toHexString(crc.getValue());
    }
}
