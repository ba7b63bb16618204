package dev.pghush.server.doctor;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a function's source raises notices and calls other functions. It goes by words and nesting and is no parser, so
 * it cannot tell whether a line ever runs.
 */
record FunctionBody(List<Step> raises, List<Step> calls) {
    /**
     * A place in the source.
     *
     * @param line counted as CONTEXT counts it
     * @param callee for a call, the function's name as it is written there, without quotes
     */
    record Step(int line, boolean inLoop, String callee) {}

    private static final String NAME = "(?:\"[^\"]++\"|[\\p{L}_][\\p{L}\\w$]*+)";
    private static final String STRING = "'(?:[^'\\\\\\n]++|\\\\.)*+'|\"(?:[^\"\\\\\\n]++|\\\\.)*+\"";

    private static final Pattern SQL = Pattern.compile(
            "--[^\\n]*+|/\\*.*?\\*/|e'(?:[^'\\\\]++|\\\\.|'')*+'|'[^']*+'|(\\$\\w*+\\$).*?\\1"
                    + "|(?<close>end\\s++loop\\b)|(?<open>loop\\b)|(?<raise>raise\\s++(?:notice|info|warning)\\b)"
                    + "|(?<callee>(?:" + NAME + "\\.)?" + NAME + ")\\s*+\\(|" + NAME,
            Pattern.DOTALL | Pattern.CASE_INSENSITIVE);

    private static final Pattern PYTHON = Pattern.compile(
            "#[^\\n]*+|'''.*?'''|\"\"\".*?\"\"\"|" + STRING
                    + "|^(?<indent>[ \\t]*+)(?=[^\\s#)\\]}])(?<loop>(?:for|while)\\b)?"
                    + "|(?<raise>(?<=plpy\\.)(?:notice|info|warning)\\s*+\\()",
            Pattern.DOTALL | Pattern.MULTILINE);

    private static final Pattern PERL_OR_TCL = Pattern.compile("(?<!\\$)#[^\\n]*+|" + STRING
            + "|\\b(?<loop>for|foreach|while|until)\\b|(?<open>\\{)|(?<close>})|(?<end>\\n)"
            + "|\\b(?<raise>elog[\\s(]++(?:NOTICE|INFO|WARNING)|warn)\\b");

    /** Reads a source in one of the languages that come with PostgreSQL. Calls are found in SQL and PL/pgSQL only. */
    static FunctionBody of(String language, String source) {
        FunctionBody body = new FunctionBody(new ArrayList<>(), new ArrayList<>());
        Cursor cursor = new Cursor(source);
        if (language.equals("plpgsql") || language.equals("sql")) {
            body.readSql(SQL.matcher(source), cursor);
        } else if (language.startsWith("plpython")) {
            body.readIndented(PYTHON.matcher(source), cursor);
        } else if (language.matches("pl(perl|tcl)u?")) {
            body.readBraced(PERL_OR_TCL.matcher(source), cursor);
        }
        return body;
    }

    private void readSql(Matcher token, Cursor cursor) {
        for (int depth = 0; token.find(); ) {
            depth += token.group("open") != null ? 1 : token.group("close") != null ? -1 : 0;
            String callee = token.group("callee");
            if (token.group("raise") != null) {
                raises.add(new Step(cursor.lineOf(token), depth > 0, ""));
            } else if (callee != null) {
                calls.add(new Step(cursor.lineOf(token), depth > 0, plain(callee)));
            }
        }
    }

    /** A loop lasts until a line is indented no further than its own. */
    private void readIndented(Matcher token, Cursor cursor) {
        Deque<Integer> loops = new ArrayDeque<>();
        while (token.find()) {
            String indent = token.group("indent");
            if (indent != null) {
                loops.removeIf(loop -> loop >= indent.length());
                if (token.group("loop") != null) {
                    loops.push(indent.length());
                }
            } else if (token.group("raise") != null) {
                raises.add(new Step(cursor.lineOf(token), !loops.isEmpty(), ""));
            }
        }
    }

    /** A loop's body is a block that opens on the line of its keyword. Tcl has its condition in braces there too. */
    private void readBraced(Matcher token, Cursor cursor) {
        Deque<Boolean> blocks = new ArrayDeque<>();
        for (boolean loopOnLine = false; token.find(); ) {
            loopOnLine = token.group("end") == null && (loopOnLine || token.group("loop") != null);
            if (token.group("open") != null) {
                blocks.push(loopOnLine);
            } else if (token.group("close") != null) {
                blocks.poll();
            } else if (token.group("raise") != null) {
                raises.add(new Step(cursor.lineOf(token), blocks.contains(true), ""));
            }
        }
    }

    /** Names are compared without their quotes and their case. */
    static String plain(String name) {
        return name.replace("\"", "").toLowerCase(Locale.ROOT);
    }

    /** Counts the lines up to each token, going forward only. */
    private static final class Cursor {
        private final String source;
        private int at;
        private int line = 1;

        Cursor(String source) {
            this.source = source;
        }

        int lineOf(Matcher token) {
            for (; at < token.start(); at++) {
                line += source.charAt(at) == '\n' ? 1 : 0;
            }
            return line;
        }
    }
}
