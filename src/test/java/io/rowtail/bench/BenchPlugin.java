package io.rowtail.bench;

import io.apicurio.registry.utils.converter.avro.AvroData;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.storage.Converter;

/** {@link NoWorkConnector} and {@link AvroConverter} as a plugin for a worker. */
final class BenchPlugin {
    private BenchPlugin() {}

    /** Makes the directory an entry for plugin.path. */
    static Path install(Path pluginPath) throws IOException, URISyntaxException {
        Path plugin = Files.createDirectories(pluginPath.resolve("bench"));
        for (Class<?> library : List.of(AvroData.class, GenericDatumWriter.class)) {
            Path jar = Path.of(
                    library.getProtectionDomain().getCodeSource().getLocation().toURI());
            Files.copy(jar, plugin.resolve(jar.getFileName()));
        }
        try (FileSystem jar = FileSystems.newFileSystem(plugin.resolve("bench.jar"), Map.of("create", "true"))) {
            add(jar.getPath("/"), SourceConnector.class, NoWorkConnector.class);
            add(jar.getPath("/"), Converter.class, AvroConverter.class);
        }
        return pluginPath;
    }

    private static void add(Path root, Class<?> service, Class<?> provider) throws IOException {
        for (Class<?> type : provider.getNestMembers()) {
            String file = type.getName().replace('.', '/') + ".class";
            Files.createDirectories(root.resolve(file).getParent());
            try (InputStream bytes = type.getClassLoader().getResourceAsStream(file)) {
                Files.copy(bytes, root.resolve(file));
            }
        }
        Path services = Files.createDirectories(root.resolve("META-INF/services"));
        Files.writeString(services.resolve(service.getName()), provider.getName());
    }
}
