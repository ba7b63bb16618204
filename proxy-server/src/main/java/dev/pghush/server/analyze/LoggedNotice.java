package dev.pghush.server.analyze;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Hash;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.core.policy.Trim;
import dev.pghush.rules.text.Template;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** A log entry as a notice. It has only the fields that were logged; the others just add their usual size to its weight. */
final class LoggedNotice implements Notice {
    /**
     * A language in which users raise notices.
     *
     * @param routine the server's C function that sends them
     * @param locationBytes what that function's name, file and line weigh in a notice
     */
    private record Language(String name, String routine, int locationBytes) {}

    private static final Language PLPGSQL = new Language("PL/pgSQL", "exec_stmt_raise", 34);
    private static final List<Language> LANGUAGES = List.of(
            PLPGSQL,
            new Language("PL/Python", "PLy_output", 36),
            new Language("PL/Perl", "plperl_util_elog", 34),
            new Language("PL/Tcl", "pltcl_elog", 27));

    private static final int SERVER_LOCATION_BYTES = 40;

    /** One line of CONTEXT, which a link does not log. */
    private static final int REMOTE_CONTEXT_BYTES = 50;

    /** A field has a code before its text and a zero behind. */
    private static final int FIELD_OVERHEAD = 2;

    /** The message's type, length and final zero, and the SQLSTATE, which is always five letters. */
    private static final int FIXED_BYTES = 6 + 5 + FIELD_OVERHEAD;

    private static final int ELLIPSIS_BYTES = 3;

    /** The parts that a client gets, and whose size varies. */
    private static final EntryPart[] SENT = {
        EntryPart.MESSAGE, EntryPart.DETAIL, EntryPart.HINT, EntryPart.QUERY, EntryPart.CONTEXT, EntryPart.LOCATION
    };

    private final Entry entry;
    private final Severity severity;
    private final int inspected;
    private final Source source;
    private final String file;
    private final String line;
    private final int[] partBytes = new int[EntryPart.COUNT];
    private final int wireBytes;
    private final long place;

    /** {@code inspected} is how much of a text the rules get to see. */
    LoggedNotice(Entry entry, Severity severity, int inspected) {
        this.entry = entry;
        this.severity = severity;
        this.inspected = inspected;
        for (EntryPart part : SENT) {
            partBytes[part.ordinal()] = fieldBytes(entry.get(part));
        }
        if (entry.remote) {
            partBytes[EntryPart.CONTEXT.ordinal()] += REMOTE_CONTEXT_BYTES;
        }

        String location = entry.get(EntryPart.LOCATION);
        int comma = location.indexOf(", ");
        int colon = location.lastIndexOf(':');
        Language language;
        if (comma >= 0 && colon > comma) {
            String routine = location.substring(0, comma);
            language = languageOfRoutine(routine);
            file = location.substring(comma + 2, colon);
            line = location.substring(colon + 1);
            partBytes[EntryPart.LOCATION.ordinal()] = fieldBytes(routine) + fieldBytes(file) + fieldBytes(line);
        } else {
            language = entry.remote ? PLPGSQL : languageOfContext(entry.get(EntryPart.CONTEXT));
            file = "";
            // The wording of the server's own notice stands in for its line, so that different messages are different
            // sites.
            line = language == null ? Long.toHexString(Template.hash(entry.get(EntryPart.MESSAGE))) : "";
            partBytes[EntryPart.LOCATION.ordinal()] = language == null ? SERVER_LOCATION_BYTES : language.locationBytes;
        }
        source = language == null ? Source.SERVER : Source.RAISE;

        int sum = FIXED_BYTES + fieldBytes(entry.levelWord) + fieldBytes(severity.name());
        for (int bytes : partBytes) {
            sum += bytes;
        }
        wireBytes = sum;
        place = Notice.super.place();
    }

    @Override
    public Severity severity() {
        return severity;
    }

    @Override
    public Source source() {
        return source;
    }

    @Override
    public int wireBytes() {
        return wireBytes;
    }

    @Override
    public @Nullable String text(Field field) {
        String text = switch (field) {
            case SQLSTATE -> entry.get(EntryPart.SQLSTATE);
            case MESSAGE -> entry.get(EntryPart.MESSAGE);
            case DETAIL -> entry.get(EntryPart.DETAIL);
            case CONTEXT -> entry.get(EntryPart.CONTEXT);
            case FILE -> file;
            case LINE -> line;
        };
        return text.isEmpty() ? null : text.substring(0, Math.min(text.length(), inspected));
    }

    @Override
    public int wireBytes(Field field) {
        String text = text(field);
        return text == null ? 0 : fieldBytes(text);
    }

    @Override
    public long place() {
        return place;
    }

    @Override
    public long likeness() {
        String message = entry.get(EntryPart.MESSAGE);
        long hash = place;
        for (int i = 0, end = Math.min(message.length(), inspected); i < end; i++) {
            char letter = message.charAt(i);
            hash = Hash.add(hash, letter >= '0' && letter <= '9' ? '0' : letter);
        }
        return hash;
    }

    /** Tells what each trim would have saved of what the earlier ones left, and returns the sum. */
    int trim(List<Trim> trims, ObjIntConsumer<Trim> savings) {
        int[] left = partBytes.clone();
        int sum = 0;
        for (Trim trim : trims) {
            int saved = 0;
            for (EntryPart part : SENT) {
                int kept = kept(part, left[part.ordinal()], trim);
                saved += left[part.ordinal()] - kept;
                left[part.ordinal()] = kept;
            }
            if (saved > 0) {
                savings.accept(trim, saved);
            }
            sum += saved;
        }
        return sum;
    }

    /** A text that is truncated keeps whole characters, and ends in an ellipsis. */
    private int kept(EntryPart part, int bytes, Trim trim) {
        if (trim.strip().stream().anyMatch(stripped -> stripped.name().equals(part.name()))) {
            return 0;
        }
        int limit = Math.min(trim.truncate(), inspected);
        if (part == EntryPart.LOCATION || bytes - FIELD_OVERHEAD <= limit) {
            return bytes;
        }
        byte[] text = entry.get(part).getBytes(UTF_8);
        int end = limit - ELLIPSIS_BYTES;
        while (end < text.length && (text[end] & 0xc0) == 0x80) {
            end--;
        }
        return end + ELLIPSIS_BYTES + FIELD_OVERHEAD;
    }

    private static int fieldBytes(String text) {
        return text.isEmpty() ? 0 : text.getBytes(UTF_8).length + FIELD_OVERHEAD;
    }

    private static @Nullable Language languageOfRoutine(String routine) {
        for (Language language : LANGUAGES) {
            if (language.routine.equals(routine)) {
                return language;
            }
        }
        return null;
    }

    /** No translation changes the names of the languages and of their statements. */
    private static @Nullable Language languageOfContext(String context) {
        int end = context.indexOf('\n');
        String innermost = end < 0 ? context : context.substring(0, end);
        for (Language language : LANGUAGES) {
            if (innermost.contains(language.name) && (!language.equals(PLPGSQL) || innermost.contains("RAISE"))) {
                return language;
            }
        }
        return null;
    }
}
