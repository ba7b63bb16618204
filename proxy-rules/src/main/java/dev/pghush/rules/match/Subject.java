package dev.pghush.rules.match;

import static java.util.Objects.requireNonNull;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Severity;
import dev.pghush.core.policy.Source;
import dev.pghush.rules.internal.pattern.Searcher;
import dev.pghush.rules.internal.site.Sites;
import dev.pghush.rules.internal.site.VitalWarnings;
import dev.pghush.rules.text.CallStack;
import dev.pghush.rules.text.Chars;
import dev.pghush.rules.text.Glob;
import dev.pghush.rules.text.TextPattern;
import java.util.List;
import java.util.function.ToLongBiFunction;
import org.jspecify.annotations.Nullable;

/** The notice being judged and its session, with what is worked out once for all rules. One thread reuses it. */
public final class Subject {
    private final ToLongBiFunction<Notice, SessionView> siteIds;
    private final CallStack stack = new CallStack();
    private final Searcher searcher = new Searcher();

    /** Made at its first use, since most subjects never need it. */
    private @Nullable Sites sites;

    private @Nullable Notice notice;
    private @Nullable SessionView session;

    private boolean stackRead;

    // The CONTEXT that the stack was last read from, and what came of it.
    private @Nullable CharSequence stackText;
    private long stackPlace;
    private boolean inFunction;

    /** Makes a subject for which no function is a logging helper. */
    public Subject() {
        siteIds = (notice, session) -> sites().blamed(notice, session);
    }

    /** Makes a subject that asks for the site id of a notice, which {@code match.site} compares. */
    public Subject(ToLongBiFunction<Notice, SessionView> siteIds) {
        this.siteIds = siteIds;
    }

    /** Turns to another notice. */
    public Subject bind(Notice next, SessionView in) {
        notice = next;
        session = in;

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
            for (int i = 0; i < VitalWarnings.SQLSTATES.size(); i++) {
                if (hasSqlState(VitalWarnings.SQLSTATES.get(i))) {
                    return true;
                }
            }
        }
        return false;
    }

    /** A hash of the place that raised the notice, with the calls that led there. */
    public long site() {
        return sites().withCallers(notice(), session());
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
        CharSequence state = notice().text(Field.SQLSTATE);
        return state != null && Chars.startsWith(state, 0, prefix);
    }

    boolean has(Field field, TextPattern pattern) {
        CharSequence text = notice().text(field);
        return text != null && pattern.foundIn(text, 0, searcher);
    }

    boolean atSite(long id) {
        return siteIds.applyAsLong(notice(), session()) == id;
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

    private Sites sites() {
        if (sites == null) {
            sites = new Sites(List.of());
        }
        return sites;
    }
}
