package io.rowtail.contract;

import static io.rowtail.contract.ContractJson.JSON;

import com.fasterxml.jackson.databind.JsonNode;
import io.rowtail.RowtailException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * What has been settled with one consumer, such as the names that it may be sent. It is a small record of named JSON
 * sections, shared by all of the consumer's databases and tasks. It is no part of a store, so it outlives resets, lost
 * stores and dropped subscriptions. Thread-safe.
 */
public interface Contract {
    /** A section as it is now; JSON's null if there is none. */
    JsonNode get(String section);

    /** The names of its sections that start so. */
    List<String> sections(String prefix);

    /** Replaces a section, durably, unless it differs from what is expected. Returns whether it did. */
    boolean replace(String section, JsonNode expected, JsonNode next);

    default <T> Optional<T> read(String section, Class<T> type) {
        return parse(get(section), type);
    }

    /**
     * Changes a section atomically, and returns what it then is. Nothing is written if the edit changes nothing.
     *
     * @param edit gets a copy of its own, and is run again if another writer came first
     */
    default <T> T update(String section, Class<T> type, Function<Optional<T>, T> edit) {
        while (true) {
            JsonNode present = get(section);
            T edited = edit.apply(parse(present, type));
            JsonNode next = JSON.valueToTree(edited);
            // As text, since a number that was parsed can be of another class than the one that was written.
            if (next.toString().equals(present.toString()) || replace(section, present, next)) {
                return edited;
            }
        }
    }

    private <T> Optional<T> parse(JsonNode section, Class<T> type) {
        try {
            return Optional.ofNullable(JSON.treeToValue(section, type));
        } catch (IOException e) {
            throw new RowtailException("%s is damaged, or from a later release. Restore it.".formatted(this), e);
        }
    }

    /** One that starts as this one is, and keeps its own changes in memory. It lists only this one's sections. */
    default Contract draft() {
        return inMemory(this::get, this::sections);
    }

    /** For a consumer that does not resume. It lists no sections. */
    static Contract inMemory() {
        return inMemory(section -> JSON.valueToTree(null), prefix -> List.of());
    }

    private static Contract inMemory(Function<String, JsonNode> start, Function<String, List<String>> names) {
        Map<String, JsonNode> sections = new ConcurrentHashMap<>();
        return new Contract() {
            @Override
            public JsonNode get(String section) {
                return sections.computeIfAbsent(section, start);
            }

            @Override
            public List<String> sections(String prefix) {
                return names.apply(prefix);
            }

            @Override
            public boolean replace(String section, JsonNode expected, JsonNode next) {
                return sections.replace(section, expected, next);
            }
        };
    }
}
