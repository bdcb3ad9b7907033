package io.rowtail.selection;

import io.rowtail.diff.Row;
import io.rowtail.schema.Table;
import java.util.List;
import java.util.function.Predicate;

/** A database at one place in a stream, with the tables that are not captured too. */
public interface DatabaseVersion {
    List<Table> tables();

    /** A word that a table keeps when it is renamed or altered. It is only a hint: another table may get it later. */
    String identity(Table table);

    /** Shows the rows, in the same order each time, until the visitor returns false. */
    void scan(Table table, Predicate<Row> visitor);
}
