package io.rowtail.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What is saved of a {@link Cursor}. The file is {@code cursor}, or with a name {@code cursor-<digest of the name>}.
 *
 * @param id the identity of its stream, which every {@link Position} carries
 * @param floor the earliest commit after which it can be read, or {@link #UNPLACED}. No fold passes it
 * @param labels whatever its reader wants kept
 */
public record CursorFile(
        String name, UUID id, long floor, @Nullable Position acknowledged, Map<String, String> labels) {
    /** The floor of a cursor that starts once the store is level with the database. */
    static final long UNPLACED = Long.MAX_VALUE;

    static final String PREFIX = "cursor";
    static final String DIGEST = "(-[0-9a-f-]{36})?";
    private static final Pattern FILE_NAME = Pattern.compile(PREFIX + DIGEST);
    private static final String LABEL = "label.";
    private static final int POSITION_BYTES = 44;

    public static String fileName(String name) {
        return PREFIX + suffix(name);
    }

    static String suffix(String name) {
        return name.isEmpty() ? "" : "-" + UUID.nameUUIDFromBytes(name.getBytes(UTF_8));
    }

    public static boolean isFileName(String file) {
        return FILE_NAME.matcher(file).matches();
    }

    /** Keeps the map, which nobody may change afterwards. */
    CursorFile with(long newFloor, @Nullable Position position, Map<String, String> newLabels) {
        return new CursorFile(name, id, newFloor, position != null ? position : acknowledged, newLabels);
    }

    void write(Disk disk) throws IOException {
        Properties properties = new Properties();
        properties.setProperty("name", name);
        properties.setProperty("id", id.toString());
        properties.setProperty("floor", Long.toString(floor));
        if (acknowledged != null) {
            ByteBuffer bytes = ByteBuffer.allocate(POSITION_BYTES);
            bytes.putLong(acknowledged.salt1()).putLong(acknowledged.salt2()).putLong(acknowledged.frame());
            bytes.putLong(acknowledged.transaction())
                    .putInt(acknowledged.section())
                    .putLong(acknowledged.index());
            properties.setProperty("acknowledged", HexFormat.of().formatHex(bytes.array()));
        }
        labels.forEach((key, value) -> properties.setProperty(LABEL + key, value));
        PropertiesFile.write(disk, fileName(name), properties);
    }

    /** Also reads a manifest of format 1, which held the store's one cursor under the same keys, but for the floor. */
    static CursorFile parse(Properties properties) {
        UUID id = UUID.fromString(properties.getProperty("id"));
        String hex = properties.getProperty("acknowledged");
        ByteBuffer at = hex == null ? null : ByteBuffer.wrap(HexFormat.of().parseHex(hex));
        Map<String, String> labels = new HashMap<>();
        for (String key : properties.stringPropertyNames()) {
            if (key.startsWith(LABEL)) {
                labels.put(key.substring(LABEL.length()), properties.getProperty(key));
            }
        }
        return new CursorFile(
                properties.getProperty("name", ""),
                id,
                Long.parseLong(properties.getProperty("floor", "0")),
                at == null
                        ? null
                        : new Position(
                                id, at.getLong(), at.getLong(), at.getLong(), at.getLong(), at.getInt(), at.getLong()),
                Collections.unmodifiableMap(labels));
    }
}
