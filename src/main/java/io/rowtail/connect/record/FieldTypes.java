package io.rowtail.connect.record;

import io.rowtail.connect.config.TypeSettings;
import io.rowtail.connect.record.FieldType.Conversion;
import io.rowtail.format.Value;
import io.rowtail.mapping.ColumnType;
import io.rowtail.mapping.DecimalType;
import io.rowtail.mapping.PlainType;
import io.rowtail.mapping.TimeType;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;

/** The Connect type of each column type, under the settings. It gives one instance for each, so that layouts match. */
final class FieldTypes {
    static final FieldType INT64 = new FieldType(SchemaBuilder::int64, PlainType.INT64::fit);
    static final FieldType TEXT = new FieldType(SchemaBuilder::string, PlainType.STRING::fit);

    private static final String PRECISION = "connect.decimal.precision";
    private static final FieldType BYTES = new FieldType(SchemaBuilder::bytes, PlainType.BYTES::fit);

    private final TypeSettings settings;
    private final Map<ColumnType, FieldType> known = new HashMap<>();

    FieldTypes(TypeSettings settings) {
        this.settings = settings;
    }

    /** The type in which a misfit travels unharmed. That of a number is text, since sinks round numbers silently. */
    static FieldType ofMisfit(Value value) {
        return PlainType.isBinary(value) ? BYTES : TEXT;
    }

    FieldType of(ColumnType type) {
        return known.computeIfAbsent(type, this::create);
    }

    private FieldType create(ColumnType type) {
        if (type instanceof TimeType time) {
            return TimeFields.of(time, settings.times());
        }
        if (type instanceof DecimalType decimal) {
            return decimal(decimal);
        }
        Conversion fit = type::fit;
        return switch ((PlainType) type) {
            case INT32 -> new FieldType(SchemaBuilder::int32, fit);
            case INT64 -> INT64;
            case FLOAT64 -> new FieldType(SchemaBuilder::float64, fit);
            case DECIMAL ->
                settings.decimals() == TypeSettings.DecimalMode.STRING
                        ? new FieldType(SchemaBuilder::string, fit.then(Double.class, FieldTypes::digits))
                        : new FieldType(SchemaBuilder::float64, fit);
            case STRING -> TEXT;
            case BYTES -> binary(fit);
            case BOOLEAN -> new FieldType(SchemaBuilder::bool, fit);
            case JSON -> FieldType.debezium(Schema.Type.STRING, "data.Json", fit);
            case UUID, UUID_LITTLE_ENDIAN, UUID_TEXT -> FieldType.debezium(Schema.Type.STRING, "data.Uuid", fit);
        };
    }

    private FieldType decimal(DecimalType type) {
        Conversion fit = type::fit;
        return switch (settings.decimals()) {
            case PRECISE -> new FieldType(() -> decimalSchema(type), fit);
            case DOUBLE -> new FieldType(SchemaBuilder::float64, fit.then(BigDecimal.class, DecimalType::toDouble));
            case STRING -> new FieldType(SchemaBuilder::string, fit.then(BigDecimal.class, BigDecimal::toPlainString));
        };
    }

    /** Without a precision and a scale, Debezium's JDBC sink makes a numeric(38,-1), which rounds to tens. */
    private static SchemaBuilder decimalSchema(DecimalType type) {
        SchemaBuilder schema = Decimal.builder(type.scale());
        if (type.precision() != DecimalType.ANY_PRECISION) {
            return schema.parameter(PRECISION, Integer.toString(type.precision()));
        }
        return type.scale() == 0 ? schema.parameter(PRECISION, "38") : schema;
    }

    private FieldType binary(Conversion fit) {
        return switch (settings.binaries()) {
            case BYTES -> new FieldType(SchemaBuilder::bytes, fit);
            case BASE64 ->
                new FieldType(SchemaBuilder::string, fit.then(byte[].class, Base64.getEncoder()::encodeToString));
            case BASE64_URL_SAFE ->
                new FieldType(SchemaBuilder::string, fit.then(byte[].class, Base64.getUrlEncoder()::encodeToString));
            case HEX -> new FieldType(SchemaBuilder::string, fit.then(byte[].class, HexFormat.of()::formatHex));
        };
    }

    private static String digits(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }
}
