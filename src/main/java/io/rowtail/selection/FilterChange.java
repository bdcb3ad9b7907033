package io.rowtail.selection;

import java.util.List;
import java.util.function.Consumer;

/**
 * A table's filter has changed, and the difference is not yet sent.
 *
 * @param former the consumer has every row that meets all of these and the present filter, and none that meets no filter
 * @param isBehind whether the stream is at a version from before the change, which the present filter need not fit
 * @param onBroken hears of a former filter that would have stopped the stream at a migration, although it still fits
 */
public record FilterChange(List<RowFilter> former, boolean isBehind, Consumer<RowFilter> onBroken) {
    static final FilterChange NONE = new FilterChange(List.of(), false, filter -> {});
}
