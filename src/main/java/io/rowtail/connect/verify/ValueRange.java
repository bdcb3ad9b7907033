package io.rowtail.connect.verify;

import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import org.jspecify.annotations.Nullable;

/** What a column must be able to hold, to judge by the {@link Cells} that it has been shown. */
final class ValueRange {
    private static final int MAX_SCALE = 30;

    private boolean hasNumbers;
    private boolean hasText;
    private boolean hasBytes;
    private @Nullable Class<?> times;
    private int length;
    /** Digits after the point, of a number or of a second. */
    private int scale;

    private double scaleFactor = 1;
    private double magnitude;
    private boolean exceedsFloat;
    private boolean exceedsDouble;

    void add(Object cell) {
        if (cell instanceof Number number) {
            add(number);
        } else if (cell instanceof String text) {
            hasText = true;
            length = text.length() > length ? Math.max(length, text.codePointCount(0, text.length())) : length;
        } else if (cell instanceof byte[] bytes) {
            hasBytes = true;
            length = Math.max(length, bytes.length);
        } else {
            times = cell.getClass();
            if (cell instanceof TemporalAccessor time && !(cell instanceof LocalDate)) {
                addFraction(time.get(ChronoField.NANO_OF_SECOND) / 1e9);
            }
        }
    }

    private void add(Number number) {
        double near = number.doubleValue();
        hasNumbers = true;
        magnitude = Math.max(magnitude, Math.abs(near));
        exceedsDouble |= number instanceof BigDecimal || (number instanceof Long whole && whole != (long) near);
        exceedsFloat |= exceedsDouble || near != (float) near;
        if (number instanceof BigDecimal exact) {
            scale = Math.max(scale, exact.scale());
        } else if (number instanceof Double) {
            addFraction(near);
        }
    }

    private void addFraction(double value) {
        if (scale < MAX_SCALE && Double.isFinite(value) && Math.rint(value * scaleFactor) / scaleFactor != value) {
            scale = Math.max(
                    scale, BigDecimal.valueOf(value).stripTrailingZeros().scale());
            scaleFactor = Math.pow(10, scale);
        }
    }

    /** Of the longest value, in characters or bytes. */
    int length() {
        return length;
    }

    boolean fits(SinkColumn column) {
        boolean onlyNumbers = !hasText && !hasBytes && times == null;
        boolean onlyTimes = !hasText && !hasBytes && !hasNumbers;
        boolean isShortEnough = column.precision() <= 0 || length <= column.precision();
        return switch (column.storage()) {
            case BOOLEAN, INTEGER -> onlyNumbers && scale == 0 && magnitude <= column.largest();
            case DECIMAL ->
                onlyNumbers && (column.precision() <= 0 || scale <= column.scale()) && magnitude < column.largest();
            case FLOAT -> onlyNumbers && !exceedsFloat;
            case DOUBLE -> onlyNumbers && !exceedsDouble;
            case TEXT, JSONB, UNKNOWN -> !hasBytes && times == null && isShortEnough;
            case BYTES -> !hasText && !hasNumbers && times == null && isShortEnough;
            case DATE -> onlyTimes && hasOnly(LocalDate.class);
            case TIME -> onlyTimes && hasOnly(LocalTime.class) && scale <= column.scale();
            case TIMESTAMP, INSTANT -> onlyTimes && hasOnly(LocalDateTime.class) && scale <= column.scale();
        };
    }

    private boolean hasOnly(Class<?> kind) {
        return times == null || times == kind;
    }
}
