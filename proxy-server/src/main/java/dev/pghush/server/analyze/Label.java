package dev.pghush.server.analyze;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What stands between a line's prefix and its text, such as {@code NOTICE:} or {@code CONTEXT:}, in any of the server's
 * languages.
 *
 * @param word what comes before the colon
 * @param text all of it, with the colon and the spaces behind that
 * @param level set if the label begins an entry
 */
record Label(String word, String text, @Nullable Level level, EntryPart part) {
    /** No prefix is longer than this. */
    private static final int MAX_PREFIX = 1024;

    private static final List<Label> ALL = load();
    private static final Map<String, Level> LEVELS = new HashMap<>();

    /** The labels by the low byte of their word's last letter, the longest first, since one may end in another. */
    private static final Label[][] BY_LAST_LETTER = IntStream.range(0, 256)
            .mapToObj(last -> ALL.stream()
                    .filter(label -> (label.word.charAt(label.word.length() - 1) & 0xff) == last)
                    .sorted(Comparator.comparingInt(label -> -label.word.length()))
                    .toArray(Label[]::new))
            .toArray(Label[][]::new);

    static {
        ALL.stream().filter(label -> label.level != null).forEach(label -> LEVELS.put(label.word, label.level));
    }

    /** A label and where it stands in a text. */
    record Found(Label label, int start) {
        int end() {
            return start + label.text.length();
        }
    }

    /** The level that a word names, if any. */
    static @Nullable Level level(String word) {
        return LEVELS.get(word);
    }

    /** The first label in a line, if any. */
    static @Nullable Found first(String line) {
        for (int colon = line.indexOf(':', 1); colon > 0 && colon < MAX_PREFIX; colon = line.indexOf(':', colon + 1)) {
            for (Label label : BY_LAST_LETTER[line.charAt(colon - 1) & 0xff]) {
                if (line.startsWith(label.text, colon - label.word.length())) {
                    return new Found(label, colon - label.word.length());
                }
            }
        }
        return null;
    }

    private static List<Label> load() {
        String table;
        try (InputStream in = requireNonNull(Label.class.getResourceAsStream("labels.txt"))) {
            table = new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Level[] levels = Level.values();
        Map<String, Label> byText = new LinkedHashMap<>();
        for (String row : table.lines().filter(line -> !line.startsWith("#")).toList()) {
            String[] cells = row.split("\\|", -1);
            for (int i = 0; i < cells.length - 2; i++) {
                boolean isLevel = i < levels.length;
                String text = cells[i + 1] + (isLevel ? ":  " : "");
                byText.putIfAbsent(
                        text,
                        new Label(
                                text.substring(0, text.indexOf(':')),
                                text,
                                isLevel ? levels[i] : null,
                                EntryPart.values()[isLevel ? 0 : i - levels.length + 1]));
            }
        }
        return new ArrayList<>(byText.values());
    }
}
