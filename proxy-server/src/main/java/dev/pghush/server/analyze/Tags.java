package dev.pghush.server.analyze;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Takes off the tags that syslog, the journal and container tools put ahead of each line. */
final class Tags {
    private static final String ISO = "\\d{4}-\\d\\d-\\d\\dT[\\d:.]{8,18}+(?:Z|[-+][\\d:]{4,5}+)";
    private static final String COLOR = "(?:\\e\\[[\\d;]{1,12}m)?";

    /** RFC 3164, rsyslog's own, and journalctl's short-full and short-unix. */
    private static final String SYSLOG_TIME = "[A-Z][a-z]{2} [ \\d]?\\d [\\d:.]{8,15}+|" + ISO
            + "|[A-Z][a-z]{2} \\d{4}-\\d\\d-\\d\\d [\\d:]{8} [-+\\w]{2,6}+|\\d{10}\\.\\d{6}";

    /** The groups of each pattern are the time, the host or stream, the program, the process, and the mark of a partial line. */
    private record Tag(Wrapper wrapper, Matcher matcher) {
        Tag(Wrapper wrapper, String regex) {
            this(wrapper, Pattern.compile(regex).matcher(""));
        }

        String group(int number) {
            return number > matcher.groupCount() ? "" : requireNonNullElse(matcher.group(number), "");
        }
    }

    /** In the order in which they can stand in one line. */
    private final List<Tag> tags = new ArrayList<>(List.of(
            new Tag(Wrapper.CRI, "(" + ISO + ") (stdout|stderr) ()()(?:F|(P))(?: |$)"),
            new Tag(
                    Wrapper.SYSLOG,
                    "(?:\\d{1,6} )?<\\d{1,3}>1 (\\S++) (\\S++) (\\S++) (\\S++) \\S++"
                            + " (?:-|(?:\\[(?:[^\\]\\\\]++|\\\\.){1,99}+]){1,99}+)(?: \\ufeff?(?: (?=\\[\\d))?|$)"),
            new Tag(
                    Wrapper.SYSLOG,
                    "(?:<\\d{1,3}>)?(" + SYSLOG_TIME + ") (?:(\\w[\\w.-]*+) )?(?:[a-z\\d]++\\.[a-z]++ )?"
                            + "([a-z(/][\\w./@()-]*+|\\w[\\w./@-]*+(?=\\[))(?:\\[([\\w.]++)])?:(?: |$)"),
            new Tag(Wrapper.KUBECTL, "()()\\[pod/([^\\] ]++)](?: |$)"),
            new Tag(Wrapper.COMPOSE, COLOR + "()()(\\w[\\w.-]*+) ++\\|" + COLOR + "(?: |$)" + COLOR),
            new Tag(Wrapper.TIMES, "(" + ISO + ")(?: |$)")));

    private final WrapperTimes times;

    /** The width of the latest tag of syslog's, and its line. */
    private int indent;

    private @Nullable Line indented;

    /** {@code prefix} is the server's {@code log_line_prefix}, if it was given. */
    Tags(@Nullable String prefix, WrapperTimes times) {
        this.times = times;
        tags.removeIf(tag -> tag.wrapper == Wrapper.COMPOSE && prefix != null && prefix.contains(" |"));
    }

    /** The line without its tags, or null if it has none. */
    @Nullable
    Line strip(Line line) {
        String text = line.text;
        if (indented != null
                && text.length() >= indent
                && text.startsWith(" ")
                && text.substring(0, indent).isBlank()) {
            // journalctl indents the further lines of a message.
            return indented.with(text.substring(indent), line.bytes);
        }
        indented = null;
        int at = 0;
        for (int i = 0; i < tags.size() && !plain(text, at); i++) {
            Tag tag = tags.get(i);
            if (tag.matcher.reset(text).region(at, text.length()).lookingAt()) {
                at = tag.matcher.end();
                String program = tag.group(3);
                line.unwrap(tag.wrapper, times.nanos(tag.group(1)), program, tag.group(2) + program + tag.group(4));
                line.partial |= !tag.group(5).isEmpty();
            }
        }
        if (at == 0) {
            return null;
        }
        line.text = text.substring(at);
        indented = line.wrapper == Wrapper.SYSLOG ? line : null;
        indent = at;
        return line;
    }

    /** Spares the usual lines the patterns. */
    private static boolean plain(String text, int at) {
        return at == text.length()
                || text.charAt(at) == '\t'
                || text.charAt(at) == '{'
                || (text.startsWith("-", at + 4) && text.startsWith(" ", at + 10) && text.startsWith(":", at + 13));
    }
}
