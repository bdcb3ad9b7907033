package io.rowtail.connect.config;

import io.rowtail.RowtailException;
import io.rowtail.connect.config.SourceOffset.Part;
import io.rowtail.store.Position;
import java.util.AbstractMap;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Positions as Connect stores them. A partition has a single entry, because Connect compares partitions as serialized
 * bytes: with two, an offset altered by hand would be lost whenever they were typed in the other order.
 */
public final class Offsets {
    private static final int VERSION = 1;
    private static final String SERVER = "server";
    private static final String DATABASE = "database";
    private static final String HEARTBEATS = "heartbeat";
    private static final String SENT = "sent";
    private static final String KEYS = "keys";

    /** The offset of every heartbeat. */
    public static final Map<String, Integer> HEARTBEAT = Map.of("version", VERSION);

    private Offsets() {}

    /** The partition of a database, which is named as in {@code _db} if records have that. */
    public static Map<String, String> partition(String topicPrefix, @Nullable String database) {
        return database == null ? Map.of(SERVER, topicPrefix) : Map.of(DATABASE, topicPrefix + "/" + database);
    }

    /** Refuses a partition that the connector would never read. */
    public static void checkPartition(@Nullable Map<String, ?> partition, ConnectorConfig config) {
        Map<String, String> expected = config.isFleet()
                ? config.databases()
                        .named("<path>", config.glob().orElseThrow().root())
                        .partition()
                : config.databases().isTagged()
                        ? config.databases().present().get(0).partition()
                        : partition(config.topicPrefix(), null);
        boolean known = config.isFleet()
                ? partition != null
                        && partition.size() == 1
                        && partition.get(DATABASE) instanceof String name
                        && name.startsWith(config.topicPrefix() + "/")
                : expected.equals(partition);
        if (!known) {
            throw new RowtailException("This connector has no partition %s; use %s.".formatted(partition, expected));
        }
    }

    /**
     * Heartbeats have a partition of their own, whose offset says nothing. Without one the worker would write an offset
     * tombstone, which races its exactly-once commit.
     */
    public static Map<String, String> heartbeatPartition(String topicPrefix) {
        return Map.of(HEARTBEATS, topicPrefix);
    }

    public static boolean isHeartbeat(@Nullable Map<String, ?> partition) {
        return partition != null && partition.containsKey(HEARTBEATS);
    }

    /** Connect reads few of the offsets that it is handed, so the entries are made on demand. */
    public static Map<String, Object> of(SourceOffset offset) {
        return new AbstractMap<>() {
            @Override
            public Set<Entry<String, Object>> entrySet() {
                Position position = offset.position();
                Map<String, Object> entries = new HashMap<>(Map.of(
                        "version", VERSION,
                        "store", position.store().toString(),
                        "salt1", position.salt1(),
                        "salt2", position.salt2(),
                        "frame", position.frame(),
                        "transaction", position.transaction(),
                        "section", position.section(),
                        "index", position.index()));
                if (offset.sent() != Part.NONE) {
                    entries.put(SENT, offset.sent().name());
                }
                if (offset.keyRules() != 0) {
                    entries.put(KEYS, Integer.toUnsignedLong(offset.keyRules()));
                }
                return entries.entrySet();
            }
        };
    }

    public static @Nullable SourceOffset parse(@Nullable Map<String, ?> offset) {
        if (offset == null) {
            return null;
        }
        if (number(offset, "version", Integer.MAX_VALUE) != VERSION) {
            throw invalid(offset, "is not of version " + VERSION);
        }
        Position position = new Position(
                store(offset),
                number(offset, "salt1", 0xFFFF_FFFFL),
                number(offset, "salt2", 0xFFFF_FFFFL),
                number(offset, "frame", 0xFFFF_FFFFL),
                number(offset, "transaction", Long.MAX_VALUE),
                (int) number(offset, "section", Position.END),
                number(offset, "index", Long.MAX_VALUE));
        int keyRules = offset.containsKey(KEYS) ? (int) number(offset, KEYS, 0xFFFF_FFFFL) : 0;
        return new SourceOffset(position, sent(offset), keyRules);
    }

    private static Part sent(Map<String, ?> offset) {
        try {
            return offset.containsKey(SENT) ? Part.valueOf(String.valueOf(offset.get(SENT))) : Part.NONE;
        } catch (IllegalArgumentException e) {
            throw invalid(offset, "has a 'sent' that is not BEGIN, ROW or TOMBSTONE");
        }
    }

    private static UUID store(Map<String, ?> offset) {
        try {
            return UUID.fromString(String.valueOf(offset.get("store")));
        } catch (IllegalArgumentException e) {
            throw invalid(offset, "needs 'store', a UUID");
        }
    }

    private static long number(Map<String, ?> offset, String name, long max) {
        Object value = offset.get(name);
        long number = value instanceof Long || value instanceof Integer ? ((Number) value).longValue() : -1;
        if (number < 0 || number > max) {
            throw invalid(offset, "needs '%s', a whole number from 0 to %d".formatted(name, max));
        }
        return number;
    }

    private static RowtailException invalid(Map<String, ?> offset, String problem) {
        return new RowtailException(
                "The offset %s %s. Use one that this version of Rowtail wrote, or reset the offsets."
                        .formatted(offset, problem));
    }
}
