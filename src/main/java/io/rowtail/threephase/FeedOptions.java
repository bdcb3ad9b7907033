package io.rowtail.threephase;

import io.rowtail.diff.RowChange;
import io.rowtail.schema.Table;
import java.util.function.Predicate;

/**
 * The settings of a {@link Feed}. Tables are as {@link Shape#logical} gives them.
 *
 * @param reader the name under which the database remembers the feed
 * @param tables which to deliver; the changes of the others are settled unsent
 * @param snapshots whether a table's rows are delivered when it is first seen, and when its definition has changed
 * @param split which updates to deliver as a delete and an insert
 */
public record FeedOptions(String reader, Predicate<Table> tables, boolean snapshots, Predicate<RowChange> split) {}
