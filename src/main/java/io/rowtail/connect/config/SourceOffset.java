package io.rowtail.connect.config;

import io.rowtail.store.Position;

/**
 * A place between two records. One event can make several, so this is finer than a position.
 *
 * @param sent the last record that lies behind, of the event that follows the position
 * @param keyRules a hash of the key rules under which that record was made, as others may make it another event; 0 if
 *     there were none, or nothing is sent
 */
public record SourceOffset(Position position, Part sent, int keyRules) {
    /** An event's records, in their order. The last of them has the position after the event, so END needs no name. */
    public enum Part {
        NONE,
        BEGIN,
        ROW,
        TOMBSTONE
    }

    /** The place between two events. */
    public SourceOffset(Position position) {
        this(position, Part.NONE, 0);
    }

    /** Whether this is the other offset, or a later one of the same store. */
    public boolean covers(SourceOffset other) {
        return position.store().equals(other.position.store())
                && (position.equals(other.position)
                        ? other.sent == Part.NONE || (keyRules == other.keyRules && sent.compareTo(other.sent) >= 0)
                        : position.isAfter(other.position));
    }
}
