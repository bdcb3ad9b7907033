package io.rowtail.agent.protocol;

import io.rowtail.store.Position;
import java.util.UUID;

/** A position as one word that needs no escaping in a URL or a shell: its fields, with dots between. */
public final class PositionText {
    private static final int FIELDS = 7;

    private PositionText() {}

    public static String format(Position at) {
        return at.store() + "." + at.salt1() + "." + at.salt2() + "." + at.frame() + "." + at.transaction() + "."
                + at.section() + "." + at.index();
    }

    public static Position parse(String text) {
        String[] fields = text.split("\\.", -1);
        try {
            if (fields.length == FIELDS) {
                return new Position(
                        UUID.fromString(fields[0]),
                        Long.parseLong(fields[1]),
                        Long.parseLong(fields[2]),
                        Long.parseLong(fields[3]),
                        Long.parseLong(fields[4]),
                        Integer.parseInt(fields[5]),
                        Long.parseLong(fields[6]));
            }
        } catch (IllegalArgumentException e) {
            // The same answer as for a wrong number of fields.
        }
        throw ApiError.BAD_REQUEST.because("That is not a position. Give the \"position\" of a change, unaltered.");
    }
}
