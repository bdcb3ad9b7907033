package io.rowtail.contract;

import static io.rowtail.contract.ContractJson.JSON;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.rowtail.RowtailException;
import io.rowtail.support.DurableFiles;
import io.rowtail.support.Names;
import io.rowtail.support.SharedFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;

/** A contract as one JSON object in a file, which is replaced whole. Writers take turns by a lock file beside it. */
public record ContractFile(Path file) implements Contract {
    public static final String FOLDER = ".rowtail-contracts";

    private static final int MAX_BYTES = 8 << 20;
    private static final long LOCK_RETRY_NANOS = 1_000_000;

    /** That of a consumer, in the {@link #FOLDER} of a directory. Neither need exist yet. */
    public static ContractFile in(Path directory, String consumer) {
        return new ContractFile(directory.toAbsolutePath().resolve(FOLDER).resolve(Names.flatten(consumer)));
    }

    @Override
    public JsonNode get(String section) {
        return Objects.requireNonNullElse(whole().get(section), NullNode.getInstance());
    }

    @Override
    public List<String> sections(String prefix) {
        return whole().propertyStream()
                .map(Map.Entry::getKey)
                .filter(name -> name.startsWith(prefix))
                .toList();
    }

    @Override
    public boolean replace(String section, JsonNode expected, JsonNode next) {
        try {
            Path folder = file.resolveSibling("");
            DurableFiles.createPrivateDirectories(folder);
            // File locks belong to the process, and an interned string is one monitor for all of its class loaders.
            synchronized (folder.toRealPath().toString().intern()) {
                try (SharedFile lock = new SharedFile(folder.resolve(".lock"), "rw")) {
                    while (lock.tryLock(0, 1, false) == null) {
                        LockSupport.parkNanos(LOCK_RETRY_NANOS);
                    }
                    ObjectNode sections = whole();
                    boolean isExpected = expected.equals(
                            Objects.requireNonNullElse(sections.replace(section, next), NullNode.getInstance()));
                    if (isExpected) {
                        write(JSON.writeValueAsBytes(sections));
                    }
                    return isExpected;
                }
            }
        } catch (IOException e) {
            throw new RowtailException(
                    "Cannot write the contract %s: %s. Make that directory writable; nothing is lost."
                            .formatted(file, e),
                    e);
        }
    }

    private void write(byte[] json) throws IOException {
        if (json.length > MAX_BYTES) {
            throw new RowtailException("%s would be over its limit of 8 MiB. Capture fewer tables.".formatted(this));
        }
        DurableFiles.replace(file, Files.write(file.resolveSibling(".draft"), json));
    }

    private ObjectNode whole() {
        try {
            if (JSON.readTree(Files.readAllBytes(file)) instanceof ObjectNode sections) {
                return sections;
            }
            throw damaged();
        } catch (NoSuchFileException none) {
            return JSON.createObjectNode();
        } catch (JacksonException e) {
            throw damaged();
        } catch (IOException e) {
            throw new RowtailException("Cannot read the contract %s: %s. Put that right.".formatted(file, e), e);
        }
    }

    private RowtailException damaged() {
        return new RowtailException(("%s is damaged. Restore it. Deleting it approves every name that the databases "
                        + "have now, so first exclude each renamed or copied column by its present name.")
                .formatted(this));
    }

    @Override
    public String toString() {
        return "The contract " + file;
    }
}
