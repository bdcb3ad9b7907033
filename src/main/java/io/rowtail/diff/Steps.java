package io.rowtail.diff;

import java.util.ArrayDeque;
import java.util.Deque;

/** Steps that run one after another. A running step may add more at the end. */
public final class Steps implements Step {
    private final Deque<Step> queue = new ArrayDeque<>(8);

    public void add(Step step) {
        queue.add(step);
    }

    void addFirst(Step step) {
        queue.addFirst(step);
    }

    /** Adds work that is small enough to do at once. */
    public void then(Runnable action) {
        add(() -> {
            action.run();
            return false;
        });
    }

    @Override
    public boolean advance() {
        Step step = queue.peek();
        if (step != null && !step.advance()) {
            queue.remove().close();
        }
        return !queue.isEmpty();
    }

    @Override
    public void close() {
        queue.forEach(Step::close);
        queue.clear();
    }
}
