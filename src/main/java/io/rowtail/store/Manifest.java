package io.rowtail.store;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * The file {@code store.properties}, which says what the base copy holds.
 *
 * @param seed that of the {@link BaseCopy}'s hashes. It is random, and so also tells one store from its successor
 * @param database the database's path, relative to the store so that both can move together
 * @param base the version that the base copy holds; null until the first copy is complete
 * @param foldingTo the number of the commit that a fold was bringing the base up to, or -1
 */
record Manifest(long seed, String database, @Nullable Commit base, long foldingTo) {
    static final String NAME = "store.properties";

    static Manifest withNewSeed(String database) {
        return new Manifest(new SecureRandom().nextLong(), database, null, -1);
    }

    Manifest withBase(@Nullable Commit newBase, long newFoldingTo) {
        return new Manifest(seed, database, newBase, newFoldingTo);
    }

    void write(Disk disk) throws IOException {
        Properties properties = new Properties();
        properties.setProperty("seed", Long.toString(seed));
        properties.setProperty("database", database);
        properties.setProperty("folding.to", Long.toString(foldingTo));
        if (base != null) {
            ByteBuffer bytes = ByteBuffer.allocate(Commit.BYTES);
            base.write(bytes);
            properties.setProperty("base", HexFormat.of().formatHex(bytes.array()));
        }
        PropertiesFile.write(disk, NAME, properties);
    }

    static Manifest parse(Properties properties) {
        String base = properties.getProperty("base");
        return new Manifest(
                Long.parseLong(properties.getProperty("seed", "0")),
                properties.getProperty("database"),
                base == null ? null : Commit.read(ByteBuffer.wrap(HexFormat.of().parseHex(base))),
                Long.parseLong(properties.getProperty("folding.to")));
    }
}
