package dev.pghush.rules.internal.site;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Hash;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.policy.Source;
import dev.pghush.rules.text.CallStack;
import dev.pghush.rules.text.Glob;
import java.util.List;

/**
 * Finds the site of a notice, as a hash, without allocating. One thread reuses it.
 *
 * <p>A site is made of the notice's severity and of functions with their lines, and never of the SQL that CONTEXT quotes
 * between them. The server's own notices add their place in its source, and their SQLSTATE. A DO block has no name, so
 * the statement that it is stands in for one.
 */
public final class Sites {
    /** Deeper than this, callers say little more about what a notice is for. */
    private static final int MAX_FUNCTIONS = 8;

    private interface Search {
        long site(Sites sites, Notice notice, SessionView session);
    }

    private final Glob[] helpers;
    private final CallStack stack = new CallStack();
    private final long[] functions = new long[MAX_FUNCTIONS];
    private final RecentKeys recentPaths = new RecentKeys();
    private final RecentKeys recentBlames = new RecentKeys();

    /** {@code helpers} are the logging functions whose callers are blamed instead. */
    public Sites(List<Glob> helpers) {
        this.helpers = helpers.toArray(Glob[]::new);
    }

    /** The site for limits. It includes the callers, so two lines that call one logging helper are two sites. */
    public long withCallers(Notice notice, SessionView session) {
        return remembered(recentPaths, Sites::findWithCallers, notice, session);
    }

    /** The site that is blamed: one line, whoever called it. */
    public long blamed(Notice notice, SessionView session) {
        return remembered(recentBlames, Sites::findBlamed, notice, session);
    }

    /** The cursor that {@link #toBlamed} moves. */
    public CallStack stack() {
        return stack;
    }

    /** Moves to the innermost function that is no helper, or else to the innermost, and returns whether there is any. */
    public boolean toBlamed(Notice notice) {
        for (stack.reset(notice.text(Field.CONTEXT)); stack.next(); ) {
            if (!inHelper()) {
                return true;
            }
        }
        return stack.reset(notice.text(Field.CONTEXT)).next();
    }

    private long remembered(RecentKeys recent, Search search, Notice notice, SessionView session) {
        long hash = Hash.add(notice.place(), session.statementHash());
        long site = recent.get(hash);
        if (site == RecentKeys.UNKNOWN) {
            site = search.site(this, notice, session);
            recent.put(hash, site);
        }
        return site;
    }

    private long findWithCallers(Notice notice, SessionView session) {
        long site = base(notice);
        boolean nameless = notice.source() == Source.RAISE;
        int count = 0;
        for (stack.reset(notice.text(Field.CONTEXT)); count < MAX_FUNCTIONS && stack.next(); ) {
            // A function counts once, or each depth of a recursion would be a site.
            long function = stack.addNameTo(Hash.EMPTY);
            if (!among(function, count)) {
                functions[count++] = function;
                site = stack.addTo(site);
            }
            nameless = stack.inDoBlock();
        }
        return nameless ? Hash.add(site, session.statementHash()) : site;
    }

    private long findBlamed(Notice notice, SessionView session) {
        long site = base(notice);
        if (!toBlamed(notice)) {
            return notice.source() == Source.RAISE ? Hash.add(site, session.statementHash()) : site;
        }
        site = stack.addTo(site);
        if (!stack.inDoBlock()) {
            return site;
        }
        return stack.next() ? stack.addTo(site) : Hash.add(site, session.statementHash());
    }

    private static long base(Notice notice) {
        long site = Hash.add(Hash.EMPTY, notice.severity().ordinal());
        if (notice.source() != Source.SERVER) {
            return site;
        }
        site = Hash.add(Hash.add(site, notice.text(Field.FILE)), notice.text(Field.LINE));
        return Hash.add(site, notice.text(Field.SQLSTATE));
    }

    private boolean among(long function, int count) {
        for (int i = 0; i < count; i++) {
            if (functions[i] == function) {
                return true;
            }
        }
        return false;
    }

    private boolean inHelper() {
        for (Glob helper : helpers) {
            if (stack.named(helper)) {
                return true;
            }
        }
        return false;
    }
}
