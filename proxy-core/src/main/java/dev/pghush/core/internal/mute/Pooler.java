package dev.pghush.core.internal.mute;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionIdentity;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the sessions of a route have learned of a pooler at its upstream. Any thread may call it. */
public final class Pooler {
    private static final Logger LOG = LoggerFactory.getLogger(Pooler.class);

    /** Linux gives no process a larger ID. A pooler makes its IDs up, and 999 in 1,000 random ones are larger. */
    private static final int MAX_PID = 1 << 22;

    private volatile boolean seen;
    private volatile boolean refusesAtOnce;
    private volatile boolean refusesAfterLogin;

    /** Whether an error during the start-up of a muted session is a refusal of the mute. */
    public static boolean isRefusal(Notice error, SessionIdentity who) {
        // PostgreSQL takes a mute, and its errors quote what a client has chosen. Only it names a source file in them.
        if (error.text(Field.FILE) != null
                && !String.valueOf(error.text(Field.SQLSTATE)).matches("0A000|08P01")) {
            return false;
        }
        // A pooler quotes names too, and no client may end a mute by asking for the database "options".
        String message = String.valueOf(error.text(Field.MESSAGE));
        return Stream.of("options", "client_min_messages", "startup parameter", "command-line")
                .anyMatch(word -> message.contains(word)
                        && !who.user().contains(word)
                        && !who.database().contains(word));
    }

    /** A session was given this process ID. */
    public void gavePid(int pid) {
        if (!seen && (pid <= 0 || pid > MAX_PID)) {
            seen = true;
        }
    }

    /** A session has logged in with its mute, or without it because the first answer was a refusal. */
    public void loggedIn(boolean refused) {
        if (refused && !refusesAtOnce) {
            LOG.warn(
                    "The upstream refuses client_min_messages in a start-up packet, as PgBouncer does, so a mute cannot"
                            + " work there and sessions go on without. Set it with ALTER ROLE, or connect past the pooler.");
        }
        refusesAtOnce = refused;
    }

    /** A refusal came when the client was already logging in, which cannot be begun again. */
    public void failedLogin(SessionIdentity who) {
        refusesAfterLogin = true;
        LOG.warn(
                "A login from {} failed because the upstream refuses client_min_messages in a start-up packet, so a mute"
                        + " cannot work there. Later sessions go unmuted. Remove the mute, or one login fails after each"
                        + " start. Set the level with ALTER ROLE, or connect past the pooler.",
                who.client().getHostAddress());
    }

    /** Whether something other than the server seems to answer the logins. */
    public boolean seen() {
        return seen;
    }

    /** Whether the upstream refuses mutes. */
    public boolean refuses() {
        return refusesAtOnce || refusesAfterLogin;
    }

    /** Whether a mute would cost the client its login. */
    public boolean failsLogins() {
        return refusesAfterLogin;
    }
}
