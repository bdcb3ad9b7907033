package io.rowtail.schema;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A {@code CREATE VIRTUAL TABLE name USING module(arguments)}. It has no pages. Its module may keep its data in shadow
 * tables, which are ordinary ones named {@code name_suffix}. The text is read here, since SQLite says nothing about a
 * table whose module or tokenizer it lacks.
 *
 * @param module in lower case
 * @param arguments each as its tokens
 */
public record VirtualTable(String name, String sql, String module, List<List<String>> arguments) {
    static final String CONTENT_SUFFIX = "_content";

    private static final Pattern FTS3 = suffixes("content|docsize|segdir|segments|stat");
    private static final Pattern FTS5 = suffixes("config|content|data|docsize|idx");
    private static final Pattern RTREE = suffixes("node|parent|rowid");
    private static final Pattern SQLITE_VSS = suffixes("data|index");
    private static final Pattern SQLITE_VEC = suffixes(
            "auxiliary|chunks|info|rowids|(vector_chunks|metadata(chunks|text)"
                    + "|rescore_(chunks|vectors)|diskann_(buffer|nodes)|ivf_(cells|centroids|rowid_map|vectors))\\d\\d");
    private static final Pattern NONE = suffixes("(?!)");

    public static VirtualTable parse(String name, String sql) {
        List<String> tokens = SqlTokens.of(sql).stream()
                .map(MatchResult::group)
                .dropWhile(token -> !token.equalsIgnoreCase("USING"))
                .toList();
        String module = tokens.size() < 2 ? "" : SqlTokens.unquote(tokens.get(1));
        List<List<String>> arguments = new ArrayList<>();
        int start = 3;
        int depth = 0;
        for (int i = start; i < tokens.size(); i++) {
            String token = tokens.get(i);
            depth += token.equals("(") ? 1 : token.equals(")") ? -1 : 0;
            if (depth < 0 || (depth == 0 && token.equals(","))) {
                if (i > start) {
                    arguments.add(tokens.subList(start, i));
                }
                start = i + 1;
            }
        }
        return new VirtualTable(name, sql, module.toLowerCase(Locale.ROOT), arguments);
    }

    /** The value of an argument {@code key=value}. To FTS3, such an argument is a column. */
    public Optional<String> option(String key) {
        return arguments.stream()
                .filter(tokens -> !module.equals("fts3")
                        && isOption(tokens)
                        && tokens.get(0).equalsIgnoreCase(key))
                .map(tokens -> SqlTokens.unquote(String.join("", tokens.subList(2, tokens.size()))))
                .findFirst();
    }

    /** Whether the table is one of its shadow tables for certain. */
    boolean owns(String table) {
        Pattern suffixes = shadowSuffixes();
        return suffixes != null
                && isPrefixOf(table)
                && suffixes.matcher(table.substring(name.length() + 1)).matches();
    }

    /** Whether the table is named like a shadow table of a module that is not known. */
    boolean mightOwn(String table) {
        return shadowSuffixes() == null && isPrefixOf(table);
    }

    public boolean isFullText() {
        return module.matches("fts[345]");
    }

    /**
     * For a full-text table that keeps its text as it is: its columns, which are those of its content table after the
     * first. That one is the rowid, and any further ones hold a language or locale. Otherwise empty.
     */
    List<String> textColumns(Table content) {
        if (!isFullText() || option("content").isPresent() || option("compress").isPresent()) {
            return List.of();
        }
        // FTS3 and FTS4 name a column c0title, and FTS5 just c0.
        List<String> stored = new ArrayList<>();
        for (int i = 1; i < content.columns().size(); i++) {
            String column = content.columns().get(i).name();
            String prefix = "c" + (i - 1);
            if (!column.startsWith(prefix)) {
                break;
            }
            stored.add(column.substring(prefix.length()));
        }
        if (!module.equals("fts5")) {
            return stored;
        }
        List<String> declared = arguments.stream()
                .filter(tokens -> !isOption(tokens))
                .map(tokens -> SqlTokens.unquote(tokens.get(0)))
                .toList();
        return declared.size() == stored.size() ? declared : List.of();
    }

    private @Nullable Pattern shadowSuffixes() {
        return switch (module) {
            case "fts3", "fts4" -> FTS3;
            case "fts5" -> FTS5;
            case "rtree", "rtree_i32", "geopoly" -> RTREE;
            case "vec0" -> SQLITE_VEC;
            case "vss0" -> SQLITE_VSS;
            case "fts3tokenize", "fts4aux", "fts5vocab", "dbstat" -> NONE;
            default -> null;
        };
    }

    private boolean isPrefixOf(String table) {
        return table.regionMatches(true, 0, name + "_", 0, name.length() + 1);
    }

    private static boolean isOption(List<String> tokens) {
        return tokens.size() > 1 && tokens.get(1).equals("=");
    }

    private static Pattern suffixes(String alternatives) {
        return Pattern.compile(alternatives, Pattern.CASE_INSENSITIVE);
    }
}
