package io.rowtail.schema;

import io.rowtail.format.BtreePage;
import io.rowtail.format.Image;
import io.rowtail.format.PageList;
import io.rowtail.format.TreeWalk;
import io.rowtail.format.Value;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One version of {@code sqlite_sequence}, whose rows are a table's name and the largest rowid that AUTOINCREMENT has
 * seen in it. Applications may write it too. As for SQLite, a table's first row counts.
 */
public final class Sequences {
    private static final Pattern LEADING_INTEGER = Pattern.compile("\\s*([+-]?\\d+)");

    private final Map<String, Long> numbers = new HashMap<>();
    private final Set<Integer> pages = new HashSet<>();

    public Sequences(Catalog catalog, Image image) {
        int root = catalog.sequencesRoot();
        if (root == 0) {
            return;
        }
        TreeWalk walk = TreeWalk.whole(image, root, true);
        for (BtreePage page = walk.next(); page != null; page = walk.next()) {
            pages.add(page.number());
            for (int i = 0; i < page.rowCount(); i++) {
                Value[] row = {Value.NULL, Value.NULL};
                if (!Layout.isTooLarge(page.cell(i))) {
                    page.cell(i).read(row);
                }
                if (row[0] instanceof Value.Text table) {
                    numbers.putIfAbsent(table.value(), asInteger(row[1]));
                }
            }
        }
    }

    /** SQLite casts what it finds there, and the column has no affinity that would have done so before. */
    private static long asInteger(Value stored) {
        if (stored instanceof Value.Text text) {
            Matcher digits = LEADING_INTEGER.matcher(text.value());
            return digits.lookingAt() ? clamp(new BigInteger(digits.group(1))) : 0;
        }
        return stored instanceof Value.Int whole
                ? whole.value()
                : stored instanceof Value.Real real ? (long) real.value() : 0;
    }

    private static long clamp(BigInteger number) {
        return number.bitLength() < Long.SIZE
                ? number.longValue()
                : number.signum() > 0 ? Long.MAX_VALUE : Long.MIN_VALUE;
    }

    public Map<String, Long> numbers() {
        return numbers;
    }

    public boolean isOnAnyOf(PageList changed) {
        for (int i = 0; i < changed.size(); i++) {
            if (pages.contains(changed.get(i))) {
                return true;
            }
        }
        return false;
    }
}
