package dev.pghush.server.analyze;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.internal.sql.StatementReader;
import dev.pghush.core.policy.Hash;
import dev.pghush.core.policy.Phase;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionView;
import io.netty.util.NetUtil;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * A session, as far as its entries show it. A log does not mark where a statement ends, so that is taken to be where the
 * transaction changes, where the log names a statement or an error, and after a pause.
 */
final class LoggedSession implements SessionView {
    /** The application of all remote notices. The log does not say which kind of link they came by. */
    private static final String LINK = "dblink";

    /** Longer than the step of a prefix that has whole seconds. */
    private static final long PAUSE = SECONDS.toNanos(1);

    private static final int MAX_NAME = 63;
    private static final int MAX_STATEMENT = 256;
    private static final int TELLING_WORDS = 2;

    private SessionIdentity identity;
    private String transaction = "";
    private long latest;
    private long number;
    private long statementHash;
    private long rawHash;
    private long statementId;

    /** The entry at hand. A session that waits for its next one keeps none. */
    private @Nullable Entry entry;

    LoggedSession(Entry first, String route) {
        EntryHeader head = first.head;
        int port = head.client().indexOf('(');
        String host = port < 0 ? head.client() : head.client().substring(0, port);
        InetAddress client = requireNonNullElse(NetUtil.createInetAddressFromIpAddressString(host), NetUtil.LOCALHOST4);
        // The head of a remote notice is the caller's, and says nothing of the link's own session.
        identity = first.remote
                ? new SessionIdentity("", "", LINK, NetUtil.LOCALHOST4, route)
                : new SessionIdentity(
                        name(head.user()), name(head.database()), name(head.application()), client, route);
    }

    /** Whether these are the names that remote notices are given. */
    static boolean ofLink(String user, String application) {
        return user.isEmpty() && application.equals(LINK);
    }

    /** Whether an entry with this session's ID is still its own. A process ID is used again. */
    boolean owns(Entry next) {
        return next.remote
                || (name(next.head.user()).equals(identity.user())
                        && name(next.head.database()).equals(identity.database()));
    }

    /** Turns to a notice of this session. */
    void begin(Entry notice, long now) {
        entry = notice;
        if (now - latest > PAUSE || !name(notice.head.transaction()).equals(transaction)) {
            statementEnded();
        }
        latest = now;
        transaction = name(notice.head.transaction());
        String application = name(notice.head.application());
        if (!notice.remote && !application.equals(identity.application())) {
            identity = identity.withApplication(application);
        }
        String sql = statement();
        // Each notice of a flood repeats its statement, which is cut into tokens only once.
        long raw = Hash.add(Hash.EMPTY, sql);
        if (raw != rawHash) {
            rawHash = raw;
            statementId = sql == null ? 0 : StatementReader.idOf(sql);
        }
        statementHash = notice.remote ? hashOfOpening(notice.get(EntryPart.MESSAGE)) : statementId;
    }

    void end() {
        entry = null;
    }

    void statementEnded() {
        number++;
    }

    @Override
    public SessionIdentity identity() {
        return identity;
    }

    @Override
    public boolean authenticated() {
        return true;
    }

    @Override
    public Phase phase() {
        return Phase.STATEMENT;
    }

    @Override
    public long statementNumber() {
        return number;
    }

    @Override
    public @Nullable String statement() {
        String sql = entry == null ? "" : entry.get(EntryPart.STATEMENT);
        return sql.isEmpty() ? null : sql.substring(0, Math.min(sql.length(), MAX_STATEMENT));
    }

    /** It tells apart the sites that have no function. A remote notice has only its first words to go by. */
    @Override
    public long statementHash() {
        return statementHash;
    }

    /** Hashes the first words of a message, up to a colon or to the first word that has more than letters. */
    private static long hashOfOpening(String message) {
        int end = 0;
        int at = 0;
        for (int words = 0; words < TELLING_WORDS && at <= Math.min(message.length(), MAX_NAME); at++) {
            char c = at < message.length() ? message.charAt(at) : ':';
            if (c == ' ' || c == ':') {
                words = c == ':' ? TELLING_WORDS : at > end + 1 ? words + 1 : words;
                end = at;
            } else if (!Character.isLetter(c) && c != '_' && (words > 0 || Character.isDigit(c))) {
                break;
            }
        }
        return Hash.add(Hash.EMPTY, message, 0, end);
    }

    private static String name(String text) {
        return text.length() > MAX_NAME ? text.substring(0, MAX_NAME) : text;
    }
}
