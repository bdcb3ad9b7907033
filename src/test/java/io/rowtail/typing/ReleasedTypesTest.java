package io.rowtail.typing;

import static org.assertj.core.api.Assertions.assertThat;

import io.rowtail.contract.Contract;
import io.rowtail.diff.Row;
import io.rowtail.format.Value;
import io.rowtail.mapping.Survey;
import io.rowtail.mapping.TypeChoice;
import io.rowtail.schema.Column;
import io.rowtail.schema.Table;
import io.rowtail.selection.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The notes are as 0.2.0 wrote them; {@code VersionOneFilesTest} reads one from its files. */
class ReleasedTypesTest {
    private static final Table TABLE = new Table(
            "a\"b",
            Stream.of("flag tinyint(1)", "n INT", "price DECIMAL(4,2)", "at DATETIME")
                    .map(text -> text.split(" ", 2))
                    .map(words -> new Column(words[0], words[1], false, null, 0, false))
                    .toList(),
            Table.Kind.ROWID,
            false,
            "");
    private static final String PRICE = "type \"a\"\"b\".\"price\" DECIMAL(4,2)";
    private static final String AT = "type \"a\"\"b\".\"at\" DATETIME";

    private final Contract contract = Contract.inMemory();
    private final List<String> warnings = new ArrayList<>();

    @Test
    void aNewConnectorChoosesAnewAlsoOnceItHasOffsets() {
        open(Map.of(), false);

        assertThat(types(open(Map.of(), true)))
                .containsExactly("boolean", "float64", "decimal", "micro_timestamp(millis)");
    }

    @Test
    void releasedTypesStayAndANewTenantGetsThemToo() {
        ColumnTypes old = open(Map.of(PRICE, "decimal(4,2)", AT, "zoned_timestamp(auto)", "spellings", "[]"), true);

        assertThat(types(open(Map.of(), false)))
                .containsExactly("int64", "int64", "decimal(4,2)", "zoned_timestamp(millis)")
                .isEqualTo(types(old));
        assertThat(warnings).isEmpty();
    }

    @Test
    void tenantsThatDisagreeKeepTheirTypesAndTheLogSaysHowToSettleIt() {
        ColumnTypes first = open(Map.of(AT, "micro_timestamp(auto)"), true);
        ColumnTypes second = open(Map.of(AT, "FLOAT64"), true);

        assertThat(warnings)
                .singleElement()
                .asString()
                .contains("float64", "column.types=a\"b.at:micro_timestamp(auto)");
        assertThat(types(second)).endsWith("float64");
        assertThat(types(first)).endsWith("micro_timestamp(millis)");
    }

    private ColumnTypes open(Map<String, String> notes, boolean hasSent) {
        AgreedTypes agreed = new AgreedTypes(contract, new AgreedTypes.Cache(false));
        return new ColumnTypes(
                new ColumnTypes.Policy(new Selection(Map.of()), TypeChoice.DECLARED, TypeRules.parse(""), false),
                agreed,
                new ReleasedTypes(agreed, notes, hasSent, warnings::add),
                any -> {});
    }

    private static List<String> types(ColumnTypes types) {
        Survey survey = types.questions(TABLE);
        List<Value> values =
                List.of(new Value.Int(1), new Value.Real(1.5), new Value.Real(1.125), new Value.Int(1709288430123L));
        survey.reader().accept(new Row(TABLE, OptionalLong.of(1), values));
        return types.of(TABLE, survey).stream()
                .map(column -> column.type().toString())
                .toList();
    }
}
