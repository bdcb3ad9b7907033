package io.rowtail.selection;

import io.rowtail.schema.Catalog;
import io.rowtail.schema.Table;
import java.nio.charset.Charset;
import java.util.List;
import java.util.function.Function;

/**
 * A database's tables at one place in a stream, with those that are not captured too.
 *
 * @param identity what a table keeps when it is renamed or altered. Another table may get it later.
 */
public record DatabaseVersion(List<Table> tables, Function<Table, Object> identity, Charset encoding) {
    public static DatabaseVersion of(Catalog catalog) {
        return new DatabaseVersion(
                catalog.tables().stream()
                        .map(Catalog.Entry::table)
                        .filter(Table::isReadable)
                        .toList(),
                table -> List.of(catalog.find(table.name()).orElseThrow().rootPage(), table.isFullText()),
                catalog.encoding());
    }
}
