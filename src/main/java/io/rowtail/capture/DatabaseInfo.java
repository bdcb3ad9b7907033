package io.rowtail.capture;

import io.rowtail.schema.Table;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.List;

/**
 * A database at one moment.
 *
 * @param file its real path, beside which SQLite keeps the log
 * @param bytes its size with the log applied, which is about what a store's base copy takes
 * @param tables those that can be captured, shadow tables included, in the order of their names
 */
public record DatabaseInfo(Path file, boolean wal, int pageSize, long bytes, Charset encoding, List<Table> tables) {}
