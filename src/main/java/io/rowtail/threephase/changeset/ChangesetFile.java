package io.rowtail.threephase.changeset;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.rowtail.RowtailException;
import io.rowtail.support.Sql;
import io.rowtail.threephase.table.LedgerState;
import io.rowtail.threephase.table.PhaseColumns;
import io.rowtail.threephase.table.PhasedTable;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * A changeset in a directory. Numbers are big-endian; {@code cell} and {@code bytes} are those of {@link ChangesetValue}.
 *
 * <pre>
 * file   = "rowtail changeset\n", u32 version, header, (change* "."){tables}, u32 CRC-32C of all before it
 * header = uuid stream, i64 number, uuid content, uuid base, u32 tables, (bytes name, bytes columns){tables}
 * change = "I" cell{columns}                           generated columns are left out
 *        | "U" cell{key} u32 fingerprint cell{columns}   the fingerprint is of the row that is replaced
 *        | "D" cell{key} u32 fingerprint
 * </pre>
 */
record ChangesetFile(Path directory, long number) {
    static final int INSERT = 'I';
    static final int UPDATE = 'U';
    static final int DELETE = 'D';
    static final int END_OF_TABLE = '.';

    private static final byte[] MAGIC = "rowtail changeset\n".getBytes(UTF_8);
    private static final int VERSION = 1;
    private static final Pattern NAME = Pattern.compile("(\\d{10,18})\\.changeset");

    /** @param columns for each of the state's tables, what {@link #describe} says of it */
    record Header(LedgerState state, List<String> columns) {}

    /** The file with the highest number; that is 0 if the directory has none. */
    static ChangesetFile latest(Path directory) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            long highest = files.map(file -> NAME.matcher(file.getFileName().toString()))
                    .filter(Matcher::matches)
                    .mapToLong(name -> Long.parseLong(name.group(1)))
                    .max()
                    .orElse(0);
            return new ChangesetFile(directory, highest);
        }
    }

    /** All that a replica's table must share with the source's. A default gives older rows their value. */
    static String describe(PhasedTable table) {
        return PhaseColumns.writable(table.table()).stream()
                .map(column -> "%s %s %s %s"
                        .formatted(
                                Sql.quote(column.name()), column.affinity(), column.keyPosition(), column.defaultSql()))
                .collect(joining(", ", table.identity() + ": ", ""));
    }

    Path path() {
        return directory.resolve(String.format(Locale.ROOT, "%010d.changeset", number));
    }

    boolean exists() {
        return Files.exists(path());
    }

    DataInputStream open() throws IOException {
        return new DataInputStream(new BufferedInputStream(Files.newInputStream(path()), 1 << 16));
    }

    /** What the header says, unchecked. */
    LedgerState peek() throws IOException {
        try (DataInputStream in = open()) {
            return readHeader(in).state();
        } catch (EOFException e) {
            throw damaged("it is cut short");
        }
    }

    /** Reads the whole file, and returns its header if the checksum holds. */
    Header verify() throws IOException {
        try (DataInputStream in = open()) {
            readVersion(in);
        }
        try (DataInputStream in = open()) {
            CRC32C crc = new CRC32C();
            byte[] buffer = new byte[1 << 16];
            for (long left = Files.size(path()) - Integer.BYTES; left > 0; left -= buffer.length) {
                int length = (int) Math.min(left, buffer.length);
                in.readFully(buffer, 0, length);
                crc.update(buffer, 0, length);
            }
            if (in.readInt() != (int) crc.getValue()) {
                throw damaged("it fails its checksum");
            }
        }
        try (DataInputStream in = open()) {
            return readHeader(in);
        }
    }

    static void writeHeader(DataOutputStream out, LedgerState state, List<PhasedTable> tables) throws IOException {
        out.write(MAGIC);
        out.writeInt(VERSION);
        writeUuid(out, state.stream());
        out.writeLong(state.number());
        writeUuid(out, state.content());
        writeUuid(out, state.base());
        out.writeInt(tables.size());
        for (PhasedTable table : tables) {
            ChangesetValue.writeBytes(out, table.table().name().getBytes(UTF_8));
            ChangesetValue.writeBytes(out, describe(table).getBytes(UTF_8));
        }
    }

    Header readHeader(DataInputStream in) throws IOException {
        readVersion(in);
        UUID stream = readUuid(in);
        long written = in.readLong();
        if (written != number) {
            throw new RowtailException("%s holds changeset %d. Give it back its name.".formatted(path(), written));
        }
        UUID content = readUuid(in);
        UUID base = readUuid(in);
        List<String> names = new ArrayList<>();
        List<String> columns = new ArrayList<>();
        for (int tables = in.readInt(); tables > 0; tables--) {
            names.add(new String(ChangesetValue.readBytes(in), UTF_8));
            columns.add(new String(ChangesetValue.readBytes(in), UTF_8));
        }
        return new Header(new LedgerState(stream, number, content, base, LedgerState.Step.SEALED, names), columns);
    }

    RowtailException damaged(String problem) {
        return new RowtailException(
                "%s is damaged: %s. Copy it again, or take a new checkpoint.".formatted(path(), problem));
    }

    private void readVersion(DataInputStream in) throws IOException {
        try {
            if (!Arrays.equals(in.readNBytes(MAGIC.length), MAGIC)) {
                throw damaged("it does not start as a changeset does");
            }
            int version = in.readInt();
            if (version != VERSION) {
                throw new RowtailException("%s has format %d, and this Rowtail reads format %d. Upgrade Rowtail."
                        .formatted(path(), version, VERSION));
            }
        } catch (EOFException e) {
            throw damaged("it is cut short");
        }
    }

    private static void writeUuid(DataOutputStream out, UUID id) throws IOException {
        out.writeLong(id.getMostSignificantBits());
        out.writeLong(id.getLeastSignificantBits());
    }

    private static UUID readUuid(DataInputStream in) throws IOException {
        return new UUID(in.readLong(), in.readLong());
    }
}
