package dev.pghush.server.analyze;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.policy.Severity;
import dev.pghush.core.protocol.FrameScanner;
import dev.pghush.core.protocol.NoticeView;
import dev.pghush.rules.text.Template;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Map;

/** Makes from an entry the message that the client got. What the log leaves out is filled in with typical values. */
final class LoggedNotice {
    /** The fields for file, line and routine with which each language sends a user's message. */
    private static final byte[] PLPGSQL = fields("pl_exec.c", "3900", "exec_stmt_raise");

    private static final Map<String, byte[]> OTHER_LANGUAGES = Map.of(
            "PL/Python", fields("plpy_plpymodule.c", "500", "PLy_output"),
            "PL/Perl", fields("plperl.c", "4100", "plperl_util_elog"),
            "PL/Tcl", fields("pltcl.c", "2000", "pltcl_elog"));

    /** What a file and a routine of the server's typically weigh, with a line of their own. */
    private static final int SERVER_PLACE_BYTES = 40;

    /** One line of CONTEXT, which a link does not log. */
    private static final int REMOTE_CONTEXT_BYTES = 50;

    private static final int SQLSTATE_BYTES = "C00000\0".length();

    private final NoticeView view = new NoticeView();
    private final byte[] head;
    private final ByteBuf headBuffer;

    // The latest text of each field and its bytes, by the field's code. Only the message differs within a flood.
    private final String[] latestTexts = new String[128];
    private final byte[][] latestBytes = new byte[128][];

    /** The size of the notice's body so far, of which {@link #head} keeps what fits. */
    private int length;

    /** {@code inspectBytes} is how much of a notice the rules get to see. */
    LoggedNotice(int inspectBytes) {
        head = new byte[Math.min(inspectBytes, Entry.MAX_BYTES)];
        headBuffer = Unpooled.wrappedBuffer(head);
    }

    /** The notice, which is valid until the next call. */
    NoticeView of(Entry entry, Severity severity) {
        length = 0;
        field('S', entry.levelWord);
        field('V', severity.name());
        // A guess would find its way into suggested rules, which then never match.
        field('C', entry.get(Part.SQLSTATE));
        field('M', entry.get(Part.MESSAGE));
        field('D', entry.get(Part.DETAIL));
        field('H', entry.get(Part.HINT));
        field('q', entry.get(Part.QUERY));
        field('W', entry.get(Part.CONTEXT));
        int unwritten = place(entry) + (entry.get(Part.SQLSTATE).isEmpty() ? SQLSTATE_BYTES : 0);
        write(0);
        return view.wrap(headBuffer, 0, Math.min(length, head.length), FrameScanner.HEADER + length + unwritten, UTF_8);
    }

    /** Writes the place in the server's source, and returns by how much the real notice was larger than this one. */
    private int place(Entry entry) {
        String location = entry.get(Part.LOCATION);
        int comma = location.indexOf(", ");
        int colon = location.lastIndexOf(':');
        if (comma >= 0 && colon > comma) {
            field('F', location.substring(comma + 2, colon));
            field('L', location.substring(colon + 1));
            field('R', location.substring(0, comma));
            return 0;
        }
        String context = entry.get(Part.CONTEXT);
        int lineEnd = context.indexOf('\n');
        String innermost = lineEnd < 0 ? context : context.substring(0, lineEnd);
        // No translation changes the names of the languages and of their statements.
        if (entry.remote || (innermost.contains("RAISE") && innermost.contains("PL/pgSQL"))) {
            write(PLPGSQL);
            return entry.remote ? REMOTE_CONTEXT_BYTES : 0;
        }
        for (Map.Entry<String, byte[]> language : OTHER_LANGUAGES.entrySet()) {
            if (innermost.contains(language.getKey())) {
                write(language.getValue());
                return 0;
            }
        }
        // It is the server's own. Its wording stands in for its line, so that different messages are different sites.
        int start = length;
        field('L', Long.toHexString(Template.hash(entry.get(Part.MESSAGE))));
        field('R', "unknown");
        return SERVER_PLACE_BYTES - (length - start);
    }

    @SuppressWarnings({"ReferenceEquality", "StringEquality"
    }) // An equal text in another instance is only encoded anew.
    private void field(char code, String text) {
        if (text != latestTexts[code]) {
            latestTexts[code] = text;
            latestBytes[code] = text.getBytes(UTF_8);
        }
        if (latestBytes[code].length > 0) {
            write(code);
            write(latestBytes[code]);
            write(0);
        }
    }

    private void write(int oneByte) {
        if (length < head.length) {
            head[length] = (byte) oneByte;
        }
        length++;
    }

    private void write(byte[] bytes) {
        if (length < head.length) {
            System.arraycopy(bytes, 0, head, length, Math.min(bytes.length, head.length - length));
        }
        length += bytes.length;
    }

    private static byte[] fields(String file, String line, String routine) {
        return ("F" + file + "\0L" + line + "\0R" + routine + "\0").getBytes(UTF_8);
    }
}
