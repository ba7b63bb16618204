package dev.pghush.rules.internal.config;

import static java.util.Objects.requireNonNullElse;

import com.typesafe.config.ConfigUtil;
import dev.pghush.rules.syntax.Words;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns text as people type it into HOCON that Typesafe Config reads as they meant it. Lines keep their numbers. */
public final class Repair {
    private static final int MAX_DEPTH = 20;

    private static final String STRING = "\"\"\".*?\"\"\"+|\"(?:[^\"\\\\\\n]++|\\\\.)*+\"";
    private static final String BARE =
            "(?:\\[[0-9a-fA-F:.]++]:|[^\\s\"#$,{}\\[\\]\u201c\u2018'])(?:[^\\s\"#$,{}\\[\\]]|\\[[0-9a-fA-F:.]++])*+";

    /** The values of these keys are often typed without the quotes that a colon or a star needs in HOCON. */
    private static final String LOOSE_KEYS =
            "address|client|passwordless-clients|proxy-protocol-from|sqlstate|user|database|application|function|skip-functions"
                    .replace("-", "[-_]");

    private static final Pattern TOKEN = Pattern.compile(
            String.join(
                    "|",
                    "(?<comment>(?:#|//)[^\\n]*+)",
                    "(?<key>\\b(?i:" + LOOSE_KEYS + ")[ \\t]*+[=:][ \\t]*+)(?<value>" + BARE
                            + "|\\[(?:[^\\]\"#${]|\"[^\"\\n]*+\")*+])",
                    "(?<name>\"[\\w-]++\"|(?<![\\w-])[\\w-]++)(?=(?:\\.[\\w\"-]++){0,9}+\\s*+[=:{])",
                    "(?<string>" + STRING + ")",
                    "\\$\\{\\??(?<variable>[^}\\n]*+)}",
                    "(?<include>(?:^|(?<=[{,]))[ \\t]*+include[ \\t]++(?![=:{]))",
                    "(?<curly>[\u201c\u201d\u201e\u2018\u2019])",
                    "(?<single>'[^'\\n]*+')",
                    "(?<open>[{\\[])|(?<close>[}\\]])",
                    "(?<blanks>(?<=[{,=\\n])[ \\t]++|(?<![ \\t])[ \\t]++(?=[{},=]))"),
            Pattern.DOTALL | Pattern.MULTILINE);
    private static final Pattern ITEM = Pattern.compile("\"[^\"]*+\"|//[^\\n]*+|(?<bare>[^\\s,\"\\[\\]]++)");

    private Repair() {}

    /** {@code origin} names the text in messages. */
    public static String of(String saved, String origin) throws ConfigException {
        String text = saved.replaceFirst("^\ufeff", "").replace("\r\n", "\n").replace('\r', '\n');
        Set<String> problems = new LinkedHashSet<>();
        StringBuilder out = new StringBuilder();
        Matcher token = TOKEN.matcher(text);
        for (int depth = 0; problems.size() < Problems.MAX && token.find(); ) {
            depth += token.group("open") != null ? 1 : token.group("close") != null ? -1 : 0;
            if (depth > MAX_DEPTH) {
                throw new ConfigException(List.of(at(origin, text, token.start())
                        + "blocks and lists nest deeper than the limit of " + MAX_DEPTH));
            }
            String problem = problem(token);
            if (problem != null) {
                problems.add(at(origin, text, token.start()) + problem);
            } else if (token.group("comment") != null || token.group("blanks") != null) {
                // These mean nothing, and the parser would keep as much for each as for a value.
                token.appendReplacement(out, "");
            } else if (token.group("key") != null) {
                String key = Words.normal(token.group("key").replaceAll("\\s", ""));
                token.appendReplacement(out, Matcher.quoteReplacement(key + quote(token.group("value"))));
            } else if (token.group("name") != null) {
                // With one spelling for each key, Typesafe Config merges blocks and lets the last value win.
                token.appendReplacement(out, Words.normal(token.group("name")));
            }
        }
        if (!problems.isEmpty()) {
            throw new ConfigException(List.copyOf(problems));
        }
        return token.appendTail(out).toString();
    }

    private static @Nullable String problem(Matcher token) {
        String value = requireNonNullElse(token.group("value"), "").replaceAll("\"[^\"]*\"", "");
        if (token.group("curly") != null || value.matches("(?s).*[\u201c\u201d\u2018\u2019].*")) {
            return "curly quotes, as word processors make them, are not quotes here; use straight ones (\")";
        } else if (token.group("single") != null || value.contains("'")) {
            return "single quotes are not quotes here; use double ones (\")";
        } else if (token.group("include") != null) {
            return "include is not supported, since a reload watches one file; put everything in it";
        } else if (token.group("variable") != null && !token.group("variable").matches("[A-Z_][A-Z0-9_]*")) {
            return "${...} can only name an environment variable, in capitals, such as ${DB_HOST}";
        }
        return null;
    }

    private static String quote(String value) {
        if (value.matches(BARE)) {
            return quoteIfNeeded(value);
        }
        return ITEM.matcher(value)
                .replaceAll(item ->
                        Matcher.quoteReplacement(item.group(1) == null ? item.group() : quoteIfNeeded(item.group())));
    }

    private static String quoteIfNeeded(String bare) {
        return bare.matches(".*[:*?].*") ? ConfigUtil.quoteString(bare) : bare;
    }

    /** The start of a message about a place in a text. */
    public static String at(String origin, String text, int index) {
        return origin + ":"
                + (1 + text.chars().limit(index).filter(c -> c == '\n').count()) + ": ";
    }
}
