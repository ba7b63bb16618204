package dev.pghush.server.analyze;

import dev.pghush.rules.internal.text.Letters;
import java.util.regex.Pattern;

/**
 * A {@code log_line_prefix}, to read lines by. A field takes as little as it can, and more if what follows does not fit.
 * The steps for that are bounded, so no line takes long.
 */
final class LinePrefix {
    private static final int MAX_STEPS = 5000;
    private static final int MAX_PIECES = 200;
    private static final char LITERAL = 0;
    private static final String ESCAPES = "aubdrhLpPtmnieclsvxqQ";
    private static final Pattern PIECE = Pattern.compile("%(-?\\d*+)(.?)|[^%]++", Pattern.DOTALL);

    /** An escape such as {@code %p}, which may be padded with spaces, or else a literal text. */
    private record Piece(char escape, boolean padded, String literal) {}

    private final String setting;
    private final Piece[] pieces;

    // The line at hand, and where each escape's value lies in it, by the escape's letter.
    private String line = "";
    private int length;
    private int steps;
    private final int[] starts = new int[128];
    private final int[] ends = new int[128];

    /** Like the server, it ignores an escape that it does not know. */
    LinePrefix(String setting) {
        this.setting = setting;
        pieces = PIECE.matcher(setting)
                .results()
                .filter(found -> found.group(2) == null || found.group(2).matches("[%" + ESCAPES + "]"))
                .map(found -> found.group(2) == null || found.group(2).equals("%")
                        ? new Piece(LITERAL, false, found.group(2) == null ? found.group() : "%")
                        : new Piece(found.group(2).charAt(0), !found.group(1).isEmpty(), ""))
                .limit(MAX_PIECES)
                .toArray(Piece[]::new);
    }

    /** Whether the first {@code prefixLength} chars of a line are such a prefix. If so, its values can be asked for. */
    boolean matches(String text, int prefixLength) {
        line = text;
        length = prefixLength;
        steps = 0;
        return matchFrom(0, 0);
    }

    EntryHeader head(Timestamps timestamps) {
        char time = has('m') ? 'm' : 't';
        return new EntryHeader(
                has(time)
                        ? timestamps.nanos(line, behindSpaces(starts[time]))
                        : has('n') ? Timestamps.ofEpoch(value('n')) : Timestamps.NONE,
                value('u'),
                value('d'),
                value('a').equals("[unknown]") ? "" : value('a'),
                value(has('h') ? 'h' : 'r'),
                session(),
                value('v'));
    }

    /** Without an ID, a session is known by its client's port and its names. */
    private String session() {
        return has('c') ? value('c') : has('p') ? value('p') : value('r') + value('u') + value('d') + value('a');
    }

    /** Whether the values of the line are such as a server writes. A guess that fits in any other way is wrong. */
    boolean plausible() {
        return !(has('p') && line.charAt(starts['p']) == '0')
                && !(has('l') && line.startsWith("00000", starts['l']))
                && !(has('e') && ends['e'] - starts['e'] != 5)
                && !hasBracket('u')
                && !hasBracket('d');
    }

    private boolean hasBracket(char escape) {
        int at = has(escape) ? line.lastIndexOf('[', ends[escape] - 1) : -1;
        return at >= starts[escape] && !(at == starts[escape] && line.startsWith("[unknown]", at));
    }

    /** What an escape stands for in the line, or an empty text. */
    String value(char escape) {
        return has(escape) ? line.substring(starts[escape], ends[escape]).strip() : "";
    }

    @Override
    public String toString() {
        return setting;
    }

    private boolean has(char escape) {
        return ends[escape] > starts[escape];
    }

    private boolean matchFrom(int index, int at) {
        if (at > length || ++steps > MAX_STEPS) {
            return false;
        } else if (index == pieces.length) {
            return at == length;
        }
        Piece piece = pieces[index];
        if (piece.escape == LITERAL) {
            return line.startsWith(piece.literal, at) && matchFrom(index + 1, at + piece.literal.length());
        } else if (piece.escape == 'q' && at == length) {
            // A process without a session ends its prefix here.
            for (int rest = index; rest < pieces.length; rest++) {
                ends[pieces[rest].escape] = 0;
            }
            return true;
        }
        boolean time = piece.escape == 'm' || piece.escape == 't' || piece.escape == 's';
        int end = time ? Timestamps.end(line, piece.padded ? behindSpaces(at) : at) : at;
        for (; end >= 0 && end <= length; end++) {
            if (mayFollow(index + 1, end) && matchFrom(index + 1, end)) {
                starts[piece.escape] = at;
                ends[piece.escape] = end;
                return true;
            } else if (end == length || !(allows(piece.escape, line.charAt(end)) || pads(piece, end))) {
                break;
            }
        }
        return false;
    }

    /** A quick look, which spares most tries. */
    private boolean mayFollow(int index, int at) {
        return index == pieces.length
                ? at == length
                : pieces[index].escape != LITERAL || pieces[index].literal.charAt(0) == line.charAt(at);
    }

    private boolean pads(Piece piece, int at) {
        return piece.padded && line.charAt(at) == ' ';
    }

    private int behindSpaces(int start) {
        int at = start;
        while (at < length && line.charAt(at) == ' ') {
            at++;
        }
        return at;
    }

    private static boolean allows(char escape, char c) {
        return switch (escape) {
            case 'm', 't', 's', 'q' -> false;
            case 'p', 'P', 'l', 'x' -> Letters.digit(c);
            case 'Q' -> Letters.digit(c) || c == '-';
            case 'n' -> Letters.digit(c) || c == '.';
            case 'v' -> Letters.digit(c) || c == '/' || c == '-';
            case 'c' -> Character.digit(c, 16) >= 0 || c == '.';
            case 'e' -> Character.isLetterOrDigit(c);
            case 'r', 'h', 'L' -> c != ' ' && c != '=';
            // Or a name would swallow the rest of a prefix like "user=a@b,db=c", and an IPv6 address would end early.
            case 'u' -> c != '=' && c != ':';
            case 'd' -> c != '=' && c != '@';
            default -> true;
        };
    }
}
