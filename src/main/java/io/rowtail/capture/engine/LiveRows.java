package io.rowtail.capture.engine;

import io.rowtail.RowtailException;
import io.rowtail.diff.Row;
import io.rowtail.diff.TableScan;
import io.rowtail.format.Image;
import io.rowtail.format.PageSource;
import io.rowtail.mapping.Survey;
import io.rowtail.schema.Catalog;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import java.nio.file.Path;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** The rows of one version of an application's file, for a reader that has no store of it. */
public record LiveRows(Image image, Catalog catalog) {
    private static final System.Logger LOG = System.getLogger(LiveRows.class.getName());

    /** The reader may run several times, and only its last result counts. */
    public static <T> T read(Path database, Function<LiveRows, T> reader) {
        return StableReading.of(database, pages -> reader.apply(of(pages)));
    }

    public static LiveRows of(PageSource pages) {
        Image image = Image.of(pages);
        return new LiveRows(image, Catalog.empty(Engine.SHARED.layouts()).next(image));
    }

    /**
     * Goes on with a survey in each database. One that cannot be read is passed over, as it stops only itself.
     *
     * @param imposed the survey sees only the rows inside its filters
     */
    public static Survey survey(Survey start, List<Path> databases, Selection imposed) {
        Survey survey = start;
        for (Path database : databases) {
            Survey soFar = survey;
            try {
                survey = read(database, rows -> {
                    Survey further = soFar.copy();
                    Consumer<Row> reader = further.reader();
                    IdentityHashMap<Table, Predicate<Row>> filters = new IdentityHashMap<>();
                    rows.forEach(further.table(), row -> {
                        if (filters.computeIfAbsent(
                                        row.table(), table -> imposed.admitsRows(table, rows.image.encoding()))
                                .test(row)) {
                            reader.accept(row);
                        }
                    });
                    return further;
                });
            } catch (RowtailException e) {
                LOG.log(System.Logger.Level.INFO, () -> "Choosing types without " + database + ": " + e.getMessage());
            }
        }
        return survey;
    }

    /** See {@link TableScan#forEach}. */
    public void forEach(String table, Consumer<Row> rows) {
        TableScan.forEach(image, catalog, table, rows);
    }
}
