package io.rowtail.replica;

import static java.util.stream.Collectors.joining;

import io.rowtail.RowtailException;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.schema.JdbcValues;
import io.rowtail.support.Sql;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows into one table of the replica.
 *
 * <p>A row is always put whole, with REPLACE. That can remove another row which has the same UNIQUE value, but only one
 * that is out of date: the transaction ends without such a clash, so it has yet to put that row too.
 */
final class TableWriter implements AutoCloseable {
    final TableShape shape;

    private final ReplicaConnection db;
    private final JdbcValues values;
    private @Nullable PreparedStatement put;
    private @Nullable PreparedStatement delete;

    TableWriter(ReplicaConnection db, JdbcValues values, String name) throws SQLException {
        this.db = db;
        this.values = values;
        shape = TableShape.read(db, name);
    }

    /** The row must have the columns that the table was created for. */
    void put(Row row) throws SQLException {
        if (put == null) {
            List<String> columns = withRowid(shape.stored());
            put = db.jdbc.prepareStatement("REPLACE INTO %s(%s) VALUES (%s)"
                    .formatted(shape.qualified(), list(columns), JdbcValues.parameters(columns.size())));
        }
        int parameter = 1;
        for (Value value : row.values()) {
            parameter += values.bind(put, parameter, value);
        }
        if (shape.separateRowid() != null) {
            values.bind(put, parameter, rowid(row));
        }
        put.executeUpdate();
    }

    /** It is no error if the row is gone already. */
    void delete(Row row) throws SQLException {
        if (delete == null) {
            String columns = shape.identity().stream()
                    .map(column -> Sql.quote(column.name()) + " COLLATE " + Sql.quote(column.collation()))
                    .collect(joining(", "));
            delete = db.jdbc.prepareStatement("DELETE FROM %s WHERE (%s) = (%s)"
                    .formatted(
                            shape.qualified(),
                            columns,
                            JdbcValues.parameters(shape.identity().size())));
        }
        int parameter = 1;
        for (TableShape.KeyColumn column : shape.identity()) {
            parameter += values.bind(delete, parameter, shape.rowid() != null ? rowid(row) : row.get(column.name()));
        }
        delete.executeUpdate();
    }

    /** Takes over the rows of an earlier form of the table. As in the stream, a new column counts as NULL. */
    void putAll(TableShape former) throws SQLException {
        List<String> sources = new ArrayList<>();
        shape.stored().forEach(name -> sources.add(former.stored().contains(name) ? Sql.quote(name) : "NULL"));
        if (shape.separateRowid() != null) {
            if (former.rowid() == null) {
                if (db.text("SELECT EXISTS (SELECT 1 FROM %s)".formatted(former.qualified()))
                        .equals("1")) {
                    throw lostRowids();
                }
                return;
            }
            sources.add(Sql.quote(former.rowid()));
        }
        db.execute("INSERT OR ABORT INTO %s(%s) SELECT %s FROM %s"
                .formatted(
                        shape.qualified(),
                        list(withRowid(shape.stored())),
                        String.join(", ", sources),
                        former.qualified()));
    }

    private Value rowid(Row row) {
        return new Value.Int(row.rowid().orElseThrow(this::lostRowids));
    }

    private RowtailException lostRowids() {
        return new RowtailException(
                "A migration has changed whether the masked key of table %s is its rowid, so the replica can no longer find its rows. Delete the replica, and start again."
                        .formatted(shape.name()));
    }

    private List<String> withRowid(List<String> columns) {
        List<String> all = new ArrayList<>(columns);
        String rowid = shape.separateRowid();
        if (rowid != null) {
            all.add(rowid);
        }
        return all;
    }

    private static String list(List<String> columns) {
        return columns.stream().map(Sql::quote).collect(joining(", "));
    }

    @Override
    public void close() throws SQLException {
        try (PreparedStatement first = put;
                PreparedStatement second = delete) {
            put = null;
            delete = null;
        }
    }
}
