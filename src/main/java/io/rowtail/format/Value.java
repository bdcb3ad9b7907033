package io.rowtail.format;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.Arrays;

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
