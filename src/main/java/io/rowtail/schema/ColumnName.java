package io.rowtail.schema;

/** A column and its table, by name. */
public record ColumnName(String table, String column) {
    public static ColumnName of(Table table, Column column) {
        return new ColumnName(table.name(), column.name());
    }

    /** As the settings write it. */
    public String qualified() {
        return table + "." + column;
    }
}
