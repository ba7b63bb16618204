package dev.pghush.rules.internal.template;

import static dev.pghush.rules.internal.text.Letters.afterShape;

import dev.pghush.rules.internal.text.Letters;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A kind of value that varies between notices from the same line of code. */
public enum Placeholder {
    UUID("<uuid>", "[0-9a-fA-F-]{36}"),
    HEX("<hex>", "[0-9a-fA-F]+"),
    TIME("<time>", "\\d{4}-\\d\\d-\\d\\d[-+:. TZ\\d]*"),
    NUMBER("<n>", "-?[\\d.]+"),
    SINGLE_QUOTED("'<text>'", "'[^']*'"),
    DOUBLE_QUOTED("\"<text>\"", "\"[^\"]*\""),
    /** What follows the part of a long text that is kept. */
    REST("...", "(?s:.*)"),
    /** Whatever has been seen to vary, and is of no one kind above. */
    TEXT("<text>", "(?s:.*)");

    private static final int MIN_HEX = 16;

    private static final Placeholder[] ALL = values();

    /** How people see it. */
    public final String shown;

    /** What it stands for. */
    public final String regex;

    /** How it stands in an encoded template. No text on the wire has a NUL. */
    public final String encoded = "\0" + ordinal();

    Placeholder(String shown, String regex) {
        this.shown = shown;
        this.regex = regex;
    }

    /** Where a value of this kind that starts at {@code start} ends, or {@code start} if there is none. */
    public int end(CharSequence text, int start) {
        return switch (this) {
            case UUID -> afterShape(text, start, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx");
            case HEX -> hex(text, start);
            case TIME -> time(text, start);
            case NUMBER -> number(text, start);
            case SINGLE_QUOTED -> quoted(text, start, '\'');
            case DOUBLE_QUOTED -> quoted(text, start, '"');
            case REST, TEXT -> start;
        };
    }

    /** The placeholder whose {@link #encoded} form ends in this character. */
    public static Placeholder decode(char digit) {
        return digit >= '0' && digit < '0' + ALL.length ? ALL[digit - '0'] : TEXT;
    }

    static boolean anyText(@Nullable Placeholder kind) {
        return kind == TEXT || kind == REST;
    }

    private static int hex(CharSequence text, int start) {
        int at = start;
        while (Letters.hexDigit(Letters.at(text, at))) {
            at++;
        }
        return at - start >= MIN_HEX ? at : start;
    }

    private static int time(CharSequence text, int start) {
        int date = afterShape(text, start, "9999-99-99");
        int at = Math.max(afterShape(text, date, " 99:99"), afterShape(text, date, "T99:99"));
        if (date == start || at == date) {
            return date;
        }
        at = afterShape(text, at, ":99");
        at = fraction(text, at);
        int zone = Math.max(afterShape(text, at, "+99"), afterShape(text, at, "-99"));
        return zone > at
                ? Math.max(afterShape(text, zone, ":99"), afterShape(text, zone, "99"))
                : afterShape(text, at, "Z");
    }

    private static int number(CharSequence text, int start) {
        int digits = text.charAt(start) == '-' ? start + 1 : start;
        int end = Letters.afterDigits(text, digits);
        return end == digits ? start : fraction(text, end);
    }

    private static int fraction(CharSequence text, int start) {
        return Letters.at(text, start) == '.' && Letters.digit(Letters.at(text, start + 1))
                ? Letters.afterDigits(text, start + 1)
                : start;
    }

    private static int quoted(CharSequence text, int start, char quote) {
        int close = text.charAt(start) == quote ? Letters.find(text, quote, start + 1, text.length()) : text.length();
        return close < text.length() ? close + 1 : start;
    }
}
