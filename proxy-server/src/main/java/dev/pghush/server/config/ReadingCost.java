package dev.pghush.server.config;

import dev.pghush.core.count.Figures;
import dev.pghush.rules.internal.config.ConfigException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Refuses a file before reading it fills the heap. Typesafe Config makes several objects of each token, so a file takes
 * from six to two hundred times its size.
 */
final class ReadingCost {
    // Measured on files of rules, of tests, of long lists and of comments, with the rules that come of them.
    private static final int TEXT_BYTES = 6;
    private static final int TOKEN_BYTES = 190;

    private static final Pattern TOKEN =
            Pattern.compile("\"(?:[^\"\\\\\\n]++|\\\\.)*+\"|[^\\s\"{}\\[\\],=:.$]++|[ \\t]++|.", Pattern.DOTALL);

    private final Path file;
    private final long allowed;

    /** {@code allowed} is how many bytes of the heap the reading may take. */
    ReadingCost(Path file, long allowed) {
        this.file = file;
        this.allowed = allowed;
    }

    /** Checks that a file of this size can be made into text. */
    void checkSize(long bytes) throws ConfigException {
        check(TEXT_BYTES * bytes);
    }

    /** Checks that this text can be parsed. */
    void checkText(String text) throws ConfigException {
        check(2L * text.length() + TOKEN_BYTES * TOKEN.matcher(text).results().count());
    }

    private void check(long needed) throws ConfigException {
        if (needed > allowed) {
            throw new ConfigException(List.of(file + ": reading it would take about " + Figures.bytes(needed)
                    + " of the heap, which is too much for this process; shorten it or give the process more memory."
                    + " A start can read a larger file than a reload"));
        }
    }
}
