package dev.pghush.server.doctor;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds the RAISE statements inside the loops of a PL/pgSQL function. */
final class LoopRaises {
    private static final Pattern TOKEN = Pattern.compile(
            "--[^\\n]*+|/\\*.*?\\*/|'[^']*+'|\"[^\"]*+\"|(\\$\\w*+\\$).*?\\1"
                    + "|\\b(?:(?<close>end\\s++loop)|(?<open>loop)|(?<raise>raise\\s++(?:notice|info|warning)))\\b",
            Pattern.DOTALL | Pattern.CASE_INSENSITIVE);

    private LoopRaises() {}

    /** Their lines, counted as CONTEXT counts them. */
    static List<Long> lines(String source) {
        List<Long> lines = new ArrayList<>();
        int depth = 0;
        for (Matcher token = TOKEN.matcher(source); token.find(); ) {
            depth += token.group("open") != null ? 1 : token.group("close") != null ? -1 : 0;
            if (depth > 0 && token.group("raise") != null) {
                lines.add(1
                        + source.chars()
                                .limit(token.start())
                                .filter(c -> c == '\n')
                                .count());
            }
        }
        return lines;
    }
}
