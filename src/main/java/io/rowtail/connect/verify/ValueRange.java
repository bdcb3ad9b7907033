package io.rowtail.connect.verify;

import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** What a column must be able to hold, to judge by the {@link Cells} that it has been shown. */
final class ValueRange {
    private static final int MAX_SCALE = 30;

    private boolean hasNumbers;
    private boolean hasText;
    private boolean hasBytes;
    private SinkColumn.@Nullable Storage times;
    /** Of the longest value, in characters or bytes. */
    private int length;
    /** Digits after the point, of a number or of a second. */
    private int scale;

    private double scaleFactor = 1;
    private double magnitude;
    private boolean exceedsFloat;
    private boolean exceedsDouble;

    void add(@Nullable Object cell) {
        if (cell instanceof Long whole) {
            addWhole(whole);
        } else if (cell instanceof Double real) {
            addReal(real);
        } else if (cell instanceof BigDecimal exact) {
            addNumber(exact.doubleValue(), false);
            scale = Math.max(scale, exact.scale());
        } else if (cell instanceof String text) {
            hasText = true;
            length = text.length() > length ? Math.max(length, text.codePointCount(0, text.length())) : length;
        } else if (cell instanceof byte[] bytes) {
            hasBytes = true;
            length = Math.max(length, bytes.length);
        } else if (cell instanceof Moment moment) {
            times = moment.kind();
            addFraction(Math.floorMod(moment.micros(), 1_000_000) / 1e6);
        }
    }

    void addWhole(long whole) {
        addNumber((double) whole, whole == (long) (double) whole);
    }

    void addReal(double real) {
        addNumber(real, true);
        addFraction(real);
    }

    private void addNumber(double near, boolean isExact) {
        hasNumbers = true;
        magnitude = Math.max(magnitude, Math.abs(near));
        exceedsDouble |= !isExact;
        exceedsFloat |= !isExact || near != (float) near;
    }

    boolean hasText() {
        return hasText;
    }

    private void addFraction(double value) {
        if (value != Math.rint(value) && scale < MAX_SCALE && Math.rint(value * scaleFactor) / scaleFactor != value) {
            scale = Math.max(
                    scale, BigDecimal.valueOf(value).stripTrailingZeros().scale());
            scaleFactor = Math.pow(10, scale);
        }
    }

    boolean fits(SinkColumn column) {
        boolean onlyNumbers = !hasText && !hasBytes && times == null;
        boolean onlyTimes = !hasText && !hasBytes && !hasNumbers && (times == null || times == column.storage());
        boolean isShortEnough = column.precision() <= 0 || length <= column.precision();
        return switch (column.storage()) {
            case BOOLEAN, INTEGER -> onlyNumbers && scale == 0 && magnitude <= column.largest();
            case DECIMAL ->
                onlyNumbers && (column.precision() <= 0 || scale <= column.scale()) && magnitude < column.largest();
            case FLOAT -> onlyNumbers && !exceedsFloat;
            case DOUBLE -> onlyNumbers && !exceedsDouble;
            case TEXT, UUID, JSONB, UNKNOWN -> !hasBytes && times == null && isShortEnough;
            case BYTES -> !hasText && !hasNumbers && times == null && isShortEnough;
            case DATE -> onlyTimes;
            case TIME, TIMESTAMP -> onlyTimes && scale <= column.scale();
        };
    }
}
