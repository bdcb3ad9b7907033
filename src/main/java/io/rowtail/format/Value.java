package io.rowtail.format;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A stored value. Two values are equal only if their storage class and content are: 1, 1.0 and '1' all differ. */
@SuppressWarnings("ArrayRecordComponent") // Blobs can be large, so their bytes are handed over and not copied.
public sealed interface Value {
    Value NULL = new Null();

    /** Stored TEXT as {@link Text}, or as {@link InvalidText} where decoding would alter it. */
    static Value text(byte[] bytes, int offset, int length, Charset encoding) {
        String text = new String(bytes, offset, length, encoding);
        // The fast decoder marks damage with U+FFFD, which valid text can hold too. Only then ask the strict one.
        if (text.indexOf('\uFFFD') >= 0) {
            try {
                encoding.newDecoder().decode(ByteBuffer.wrap(bytes, offset, length));
            } catch (CharacterCodingException e) {
                return new InvalidText(Arrays.copyOfRange(bytes, offset, offset + length));
            }
        }
        return new Text(text);
    }

    /** The content of a text or a blob, and null for any other value. */
    static byte @Nullable [] bytes(Value value, Charset encoding) {
        if (value instanceof Text text) {
            return text.value.getBytes(encoding);
        }
        return value instanceof Blob blob ? blob.bytes : value instanceof InvalidText text ? text.bytes : null;
    }

    /** A number as the text that is the same key in a column of another affinity. Any other value stays as it is. */
    static Value loosely(Value value) {
        if (value instanceof Real real) {
            long whole = (long) real.value;
            return new Text((double) whole == real.value ? Long.toString(whole) : Double.toString(real.value));
        }
        return value instanceof Int integer ? new Text(Long.toString(integer.value)) : value;
    }

    /** About how many bytes a value's content takes. */
    static int size(Value value) {
        if (value instanceof Text text) {
            return text.value.length();
        }
        if (value instanceof InvalidText text) {
            return text.bytes.length;
        }
        return value instanceof Blob blob ? blob.bytes.length : Long.BYTES;
    }

    record Null() implements Value {}

    record Int(long value) implements Value {}

    /** Never NaN, which SQLite reads as NULL. May be infinite. */
    record Real(double value) implements Value {}

    record Text(String value) implements Value {}

    record Blob(byte[] bytes) implements Value {
        @Override
        public boolean equals(Object other) {
            return other instanceof Blob blob && Arrays.equals(bytes, blob.bytes);
        }

        @Override
        public int hashCode() {
            return Arrays.hashCode(bytes);
        }
    }

    /** TEXT that is not valid Unicode, as its bytes in the database's encoding. */
    record InvalidText(byte[] bytes) implements Value {
        @Override
        public boolean equals(Object other) {
            return other instanceof InvalidText text && Arrays.equals(bytes, text.bytes);
        }

        @Override
        public int hashCode() {
            return Arrays.hashCode(bytes);
        }
    }
}
