package dev.pghush.core.internal.session;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.Notice;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.protocol.ProtocolException;
import dev.pghush.core.protocol.SqlState;
import dev.pghush.core.session.CloseReason;
import dev.pghush.core.session.Legs;
import dev.pghush.core.session.Refusal;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Watches authentication go by. It knows the few points at which a proxy is not simply invisible. */
final class Authentication {
    /** Enough for the code of a request, a list of SASL mechanisms, or an error. */
    static final int PEEK = 1024;

    private static final Logger LOG = LoggerFactory.getLogger(Authentication.class);
    private static final int OK = 0;
    private static final int SASL = 10;
    private static final String BOUND_SCRAM = "SCRAM-SHA-256-PLUS\0";

    private final boolean passwordless;
    private Legs legs = Legs.BINDABLE;

    Authentication(boolean passwordless) {
        this.passwordless = passwordless;
    }

    void connected(Legs connected) {
        legs = connected;
    }

    /** The state that an authentication request leads to. */
    SessionState next(SessionState state, ByteBuf request, SessionIdentity identity) {
        if (request.readableBytes() < Integer.BYTES) {
            throw new ProtocolException("an authentication request has no code");
        }
        if (request.getInt(0) != OK) {
            return new SessionState.Challenged();
        }
        if (state instanceof SessionState.Undecided && !passwordless) {
            throw new Refusal(
                    CloseReason.NOT_AUTHORIZED,
                    SqlState.NOT_AUTHORIZED,
                    "the server asked for no password because it trusts the proxy, and "
                            + identity.client().getHostAddress()
                            + " is not in auth.passwordless-clients; ask for a password in pg_hba.conf, or list the client");
        }
        return new SessionState.Authenticated();
    }

    /**
     * A SASL offer without channel binding, if the client needs that: libpq refuses a bound mechanism in clear. With
     * TLS on the client's leg the offer must stay, or the server takes it for a downgrade.
     */
    byte @Nullable [] rewritten(ByteBuf request) {
        if (legs != Legs.PLAIN_CLIENT || request.getInt(0) != SASL) {
            return null;
        }
        return request.toString(ISO_8859_1).replace(BOUND_SCRAM, "").getBytes(ISO_8859_1);
    }

    /** Tells the operator about an error before authentication that the proxy's presence caused. */
    void explain(SessionState state, Notice error) {
        String sqlState = String.valueOf(error.text(Field.SQLSTATE));
        if (legs == Legs.OTHER_CERTIFICATE
                && state instanceof SessionState.Challenged
                && sqlState.equals(SqlState.NOT_AUTHORIZED.code())) {
            LOG.warn("A login failed, probably on SCRAM channel binding: the client saw the proxy's certificate and the"
                    + " server has another. Give listen.tls the server's own certificate and key, or reach the server"
                    + " without TLS over loopback or a Unix socket, or switch channel binding off in the client:"
                    + " channel_binding=disable for libpq and postgres.js, channelBinding=disable for pgjdbc,"
                    + " and no enableChannelBinding for node-postgres.");
        } else if (legs == Legs.PLAIN_CLIENT
                && sqlState.equals(SqlState.NOT_AUTHORIZED.code())
                && String.valueOf(error.text(Field.MESSAGE)).contains("channel binding")) {
            // The client's proof covers its claim that it could have bound, so the proxy cannot take that out.
            LOG.warn("A login failed because the client asks for SCRAM channel binding even in clear, and that cannot"
                    + " pass through a proxy. In node-postgres, leave out enableChannelBinding.");
        }
    }
}
