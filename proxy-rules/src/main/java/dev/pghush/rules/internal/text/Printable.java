package dev.pghush.rules.internal.text;

import java.util.HexFormat;

/** Makes users' data harmless as text: it cannot start a new line, move the cursor or turn the writing around. */
public final class Printable {
    private Printable() {}

    /** The text with each control or formatting character as a JSON escape. */
    public static String of(String text) {
        StringBuilder out = new StringBuilder();
        text.codePoints().forEach(point -> {
            switch (Character.getType(point)) {
                case Character.CONTROL,
                        Character.FORMAT,
                        Character.LINE_SEPARATOR,
                        Character.PARAGRAPH_SEPARATOR,
                        Character.SURROGATE -> {
                    for (char c : Character.toChars(point)) {
                        out.append(
                                c == '\n'
                                        ? "\\n"
                                        : c == '\t'
                                                ? "\\t"
                                                : "\\u" + HexFormat.of().toHexDigits(c));
                    }
                }
                default -> out.appendCodePoint(point);
            }
        });
        return out.toString();
    }

    /** The text as a string of JSON or HOCON. */
    public static String quoted(String text) {
        return '"' + of(text.replace("\\", "\\\\").replace("\"", "\\\"")) + '"';
    }
}
