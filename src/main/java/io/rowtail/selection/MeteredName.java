package io.rowtail.selection;

import io.rowtail.RowtailException;
import java.util.regex.Pattern;

/** A name that a pattern may read only so often, since Java's matcher can backtrack for years. */
final class MeteredName implements CharSequence {
    private static final int MAX_READS = 1_000_000;

    private final String name;
    private final Pattern pattern;
    private int reads;

    MeteredName(String name, Pattern pattern) {
        this.name = name;
        this.pattern = pattern;
    }

    @Override
    public char charAt(int index) {
        if (++reads > MAX_READS) {
            throw new RowtailException(
                    "The pattern '%s' takes over a million steps for one name. Write it with fewer repetitions."
                            .formatted(pattern));
        }
        return name.charAt(index);
    }

    @Override
    public int length() {
        return name.length();
    }

    @Override
    public CharSequence subSequence(int start, int end) {
        return name.subSequence(start, end);
    }

    @Override
    public String toString() {
        return name;
    }
}
