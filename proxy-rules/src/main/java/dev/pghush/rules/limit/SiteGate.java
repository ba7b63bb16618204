package dev.pghush.rules.limit;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Hash;
import dev.pghush.core.policy.Notice;
import dev.pghush.rules.internal.table.SiteTable;
import dev.pghush.rules.match.Subject;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One session's way into a limit that looks at sites: for {@code each = site}, for {@code spare}, or for both. */
final class SiteGate implements Gate {
    /** A limit that may be kept apart for each site. */
    interface Limit {
        /** {@code own} is the state that this session has for the site. */
        boolean admit(Subject subject, long site, SiteTable.Entry own, long now);
    }

    /** So many new sites in one statement are a loop over functions, and the further ones count as one site. */
    private static final int MAX_NEW_SITES = 256;

    private static final long OTHER_SITES = 1;
    private static final int MAX_OPENING = 32;

    /** So many notices in a row with one first word are a loop. */
    private static final int LOOP = 10;

    private static final AtomicLong IDS = new AtomicLong();

    private final long id = Hash.add(Hash.EMPTY, IDS.incrementAndGet());
    private final Limit limit;
    private final int spare;
    private long statement = -1;
    private int newSites;

    SiteGate(Limit limit, int spare) {
        this.limit = limit;
        this.spare = spare;
    }

    @Override
    public boolean admit(Subject subject, long now) {
        long current = subject.session().statementNumber();
        if (statement != current) {
            statement = current;
            newSites = 0;
        }
        SiteTable table = SiteTable.ofThisThread();
        long site = subject.site();
        SiteTable.Entry entry = table.find(Hash.add(id, site));
        if (entry == null) {
            site = newSites < MAX_NEW_SITES ? site : OTHER_SITES;
            newSites = Math.min(MAX_NEW_SITES, newSites + 1);
            entry = table.entry(Hash.add(id, site));
        }
        // A spare notice goes through the limit too, and so counts against it.
        boolean admitted = limit.admit(subject, site, entry, now);
        return (spare > 0 && isSpare(entry, subject.notice())) || admitted;
    }

    /**
     * Two RAISEs can share a line, as in a DO block typed on one, and some languages give no line. So once a loop shows
     * itself by notices that all begin with one word, those that begin with another get as many spare ones again.
     */
    private boolean isSpare(SiteTable.Entry site, Notice notice) {
        long opening = opening(notice.text(Field.MESSAGE));
        if (site.statement != statement) {
            site.statement = statement;
            site.notices = site.run = site.newOpenings = 0;
        }
        if (site.run < LOOP) {
            site.run = opening == site.opening ? site.run + 1 : 1;
            site.opening = opening;
        }
        if (site.notices < spare) {
            site.notices++;
            return true;
        } else if (opening != site.opening && site.newOpenings < spare) {
            site.newOpenings++;
            return true;
        }
        return false;
    }

    /** A hash of the first run of letters. */
    private static long opening(@Nullable CharSequence message) {
        if (message == null) {
            return 0;
        }
        int limit = Math.min(MAX_OPENING, message.length());
        int start = 0;
        while (start < limit && !Character.isLetter(message.charAt(start))) {
            start++;
        }
        int end = start;
        while (end < limit && Character.isLetter(message.charAt(end))) {
            end++;
        }
        return Hash.add(Hash.EMPTY, message, start, end);
    }
}
