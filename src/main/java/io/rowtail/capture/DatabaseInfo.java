package io.rowtail.capture;

import io.rowtail.schema.Table;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A database at one moment.
 *
 * @param file its real path, beside which SQLite keeps the log
 * @param bytes its size with the log applied, which is about what a store's base copy takes
 * @param tables those that can be named, shadow and full-text tables included, in the order of their names
 * @param refusals for each view, virtual table or table that cannot be captured, by name: why, and what to do instead
 * @param doubts sentences that name the tables which may be the storage of an unknown extension
 */
public record DatabaseInfo(
        Path file,
        boolean wal,
        int pageSize,
        long bytes,
        Charset encoding,
        List<Table> tables,
        Map<String, String> refusals,
        List<String> doubts) {}
