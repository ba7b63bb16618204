package dev.pghush.rules.match;

import static java.util.Objects.requireNonNull;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.rules.internal.pattern.Searcher;
import dev.pghush.rules.internal.site.Sites;
import dev.pghush.rules.internal.table.SiteTable;
import dev.pghush.rules.text.CallStack;
import dev.pghush.rules.text.Chars;
import dev.pghush.rules.text.Glob;
import dev.pghush.rules.text.TextPattern;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The notice being judged and its session, with what is worked out once for all rules. One thread reuses it. */
public final class Subject {
    /** The SQLSTATEs of the server's warnings of a shutdown and of a crash. This is no API. */
    public static final List<String> VITAL_STATES = List.of("57P01", "57P02");

    private final long[] fingerprints = new long[Field.values().length];
    private final @Nullable CharSequence[] texts = new CharSequence[Field.values().length];
    private final CallStack stack = new CallStack();
    private final Searcher searcher = new Searcher();

    // Made at their first use, since most subjects never need them.
    private @Nullable Sites sites;
    private @Nullable SiteTable siteTable;

    private @Nullable Notice notice;
    private @Nullable SessionView session;
    private int fetched;
    private boolean stackRead;

    // The CONTEXT that the stack was last read from, and what came of it.
    private @Nullable CharSequence stackText;
    private long stackPlace;
    private boolean inFunction;

    /** Turns to another notice. */
    public Subject bind(Notice next, SessionView in) {
        notice = next;
        session = in;
        fetched = 0;
        stackRead = false;
        searcher.allow(Searcher.STEPS);
        return this;
    }

    /** The notice. */
    public Notice notice() {
        return requireNonNull(notice);
    }

    /** Its session. */
    public SessionView session() {
        return requireNonNull(session);
    }

    /** Whether this is a warning from the server itself, which rules skip unless they ask for it. */
    public boolean serverWarning() {
        return notice().severity() == Severity.WARNING && notice().source() == Source.SERVER;
    }

    /** Whether this is the server's warning of a crash or a shutdown, which no rule can touch. */
    public boolean vital() {
        if (serverWarning()) {
            // By index, since an iterator would be garbage for each warning of a flood.
            for (int i = 0; i < VITAL_STATES.size(); i++) {
                if (hasSqlState(VITAL_STATES.get(i))) {
                    return true;
                }
            }
        }
        return false;
    }

    /** A hash of the place that raised the notice, with the calls that led there. */
    public long site() {
        if (sites == null) {
            sites = new Sites(List.of());
        }
        return sites.withCallers(notice(), session());
    }

    /** What this thread's limits remember of sites. This is no API. */
    public SiteTable siteTable() {
        if (siteTable == null) {
            siteTable = new SiteTable();
        }
        return siteTable;
    }

    /** Counts the steps for one pass over the notice's long texts, and says whether they were there. */
    public boolean affordReading() {
        Notice read = notice();
        return searcher.spend(
                (long) read.wireBytes(Field.MESSAGE) + read.wireBytes(Field.DETAIL) + read.wireBytes(Field.CONTEXT));
    }

    /** Whether a test has said no for want of steps, since this was last asked. */
    public boolean gaveUp() {
        return searcher.gaveUp();
    }

    boolean hasSqlState(String prefix) {
        CharSequence state = text(Field.SQLSTATE);
        return state != null && Chars.startsWith(state, 0, prefix);
    }

    boolean has(Field field, TextPattern pattern) {
        CharSequence text = text(field);
        return text != null && pattern.foundIn(text, fingerprints[field.ordinal()], searcher);
    }

    boolean inFunction(Glob name) {
        return inAnyFunction() && stack.named(name);
    }

    boolean atLine(int line) {
        return inAnyFunction() && stack.line() == line;
    }

    /** A flood has one CONTEXT again and again, and in the same view, so the stack can stay where it stands. */
    @SuppressWarnings("ReferenceEquality")
    private boolean inAnyFunction() {
        if (!stackRead) {
            stackRead = true;
            CharSequence context = notice().text(Field.CONTEXT);
            if (context != stackText || notice().place() != stackPlace) {
                stackText = context;
                stackPlace = notice().place();
                inFunction = stack.reset(context).next();
            }
        }
        return inFunction;
    }

    /** A field's text, fetched and fingerprinted once for all rules. */
    private @Nullable CharSequence text(Field field) {
        int slot = field.ordinal();
        if ((fetched & 1 << slot) == 0) {
            fetch(field);
        }
        return texts[slot];
    }

    private void fetch(Field field) {
        CharSequence text = notice().text(field);
        fetched |= 1 << field.ordinal();
        texts[field.ordinal()] = text;
        fingerprints[field.ordinal()] = text == null ? 0 : TextPattern.fingerprint(text);
    }
}
