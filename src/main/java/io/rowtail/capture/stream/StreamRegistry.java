package io.rowtail.capture.stream;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;

/** A front end's runners by the names of their databases, as those come and go. One thread changes it, and any may look. */
public final class StreamRegistry<R extends StreamRunner> {
    private final Map<String, R> runners = new ConcurrentHashMap<>();

    /** A live view. */
    public Collection<R> runners() {
        return runners.values();
    }

    /**
     * Starts a runner for each new name, and has those of other names leave. One that is leaving keeps its name until it
     * is {@linkplain #removeDeparted removed}, so that a database which comes back cannot have two.
     *
     * @param gone hears of each runner just before it is told to leave
     */
    public void follow(Set<String> names, Function<String, R> start, Consumer<R> gone) {
        for (String name : names) {
            runners.computeIfAbsent(name, start);
        }
        runners.forEach((name, runner) -> {
            if (!names.contains(name) && !runner.isLeaving()) {
                gone.accept(runner);
                runner.leave();
            }
        });
    }

    /** Removes and returns those that have finished leaving. */
    public List<R> removeDeparted() {
        List<R> departed = runners().stream()
                .filter(runner -> runner.isLeaving() && runner.isClosed())
                .toList();
        runners().removeAll(Set.copyOf(departed));
        return departed;
    }
}
