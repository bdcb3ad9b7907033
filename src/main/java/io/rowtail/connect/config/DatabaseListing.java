package io.rowtail.connect.config;

import io.rowtail.selection.NamePatterns;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Which databases a connector has, here or at an agent, and what each is called. */
public record DatabaseListing(ConnectorConfig config) {
    /** The only one, or those that now match the glob. It may have to ask the agent. */
    public List<NamedDatabase> present() {
        List<NamedDatabase> found =
                config.usesAgent() ? config.agent().databases() : config.local().databases();
        return config.isFleet() ? included(found) : found;
    }

    /** Those of {@link #present}, and then the removed ones whose rows are to be deleted. */
    public List<NamedDatabase> presentAndRemoved() {
        List<NamedDatabase> all = new ArrayList<>(present());
        if (deletesRemoved()) {
            included(
                            config.usesAgent()
                                    ? config.agent().removed()
                                    : config.local().removed())
                    .forEach(database -> all.add(database.asRemoved()));
        }
        return all;
    }

    public boolean deletesRemoved() {
        return config.getString(Settings.REMOVED_MODE).equalsIgnoreCase("delete");
    }

    private List<NamedDatabase> included(List<NamedDatabase> databases) {
        NamePatterns excluded = config.patterns(Settings.DATABASE_EXCLUDE);
        return databases.stream()
                .filter(database -> !isNamed(database.name(), excluded))
                .toList();
    }

    /** Whether a fleet passes over the database with this path below the glob's fixed directory. */
    public boolean excludes(String path) {
        return isNamed(name(path), config.patterns(Settings.DATABASE_EXCLUDE));
    }

    /** With its namespace or without. */
    public boolean isNamed(String name, NamePatterns patterns) {
        return patterns.matches(name)
                || (!namespace().isEmpty()
                        && patterns.matches(name.substring(namespace().length() + 1)));
    }

    private String name(String path) {
        return namespace().isEmpty() ? path : namespace() + "/" + path;
    }

    /** @param path the file's name, or its path below the glob's fixed directory */
    NamedDatabase named(String path, Path file) {
        String name = name(path);
        boolean tagged = isTagged();
        return new NamedDatabase(
                name,
                file,
                tagged,
                config.topics().prefix(name),
                Offsets.partition(config.topicPrefix(), tagged ? name : null),
                false);
    }

    public String namespace() {
        return config.getString(Settings.NAMESPACE);
    }

    /** Whether records and offsets name their database. */
    boolean isTagged() {
        return config.isFleet() || !config.getString(Settings.NAMESPACE).isEmpty();
    }
}
