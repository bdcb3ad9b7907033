package io.rowtail.capture.decoding;

import io.rowtail.diff.ChangeSink;
import io.rowtail.diff.SchemaChange;
import io.rowtail.diff.Step;
import io.rowtail.diff.TableScan;
import io.rowtail.format.Image;
import io.rowtail.schema.Catalog;
import io.rowtail.store.Position;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Some tables' definitions and then their rows, from a given place on, without decoding what lies before it. */
final class SnapshotStep implements Step {
    private final Image image;
    private final Deque<Catalog.Entry> undefined;
    private final Deque<Catalog.Entry> unread;
    private final int section;
    private final long index;
    private final ChangeSink sink;
    private @Nullable TableScan scan;

    SnapshotStep(Image image, List<Catalog.Entry> tables, @Nullable Position from, ChangeSink sink) {
        this.image = image;
        section = from == null ? 0 : from.section();
        index = from == null ? 0 : from.index();
        this.sink = sink;
        undefined = new ArrayDeque<>(tables);
        unread = new ArrayDeque<>(tables);
        unread.removeIf(table -> table.ordinal() + 1 < section);
    }

    int tablesLeft() {
        return unread.size();
    }

    @Override
    public boolean advance() {
        Catalog.Entry table = undefined.poll();
        if (table != null) {
            sink.accept(new SchemaChange(null, table.table()), 0, table.ordinal());
            return true;
        }
        table = unread.peek();
        if (table == null) {
            return false;
        }
        if (scan == null) {
            scan = new TableScan(image, table, table.ordinal() + 1 == section ? index : 0, sink);
        }
        if (!scan.advance()) {
            scan = null;
            unread.remove();
        }
        return true;
    }
}
