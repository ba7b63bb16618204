package dev.pghush.server.run;

import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.config.RouteSettings;
import java.io.IOException;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Tries an upstream's TLS before any client does, so that a server which cannot be trusted stops the start. */
public final class ServerCheck {
    private ServerCheck() {}

    /**
     * Shakes hands with the server. One that is down may yet come up, and each session checks it anew.
     *
     * @throws IOException if a file of the settings cannot be used
     */
    public static Result of(RouteSettings.Upstream upstream) throws IOException {
        UpstreamTls tls = UpstreamTls.load(upstream.mode(), upstream.ca(), upstream.tls());
        try (UpstreamSocket socket = UpstreamSocket.open(upstream, tls)) {
            return new Result(socket.certificate().isPresent(), null);
        } catch (SSLException e) {
            return new Result(false, e.getMessage());
        } catch (IOException down) {
            return new Result(false, null);
        }
    }

    /**
     * What came of it.
     *
     * @param passed whether there was TLS, as the settings ask for it
     * @param objection null if the server passed, or was not reached
     */
    public record Result(boolean passed, @Nullable String objection) {
        /** Fails with a sentence if there is an objection. */
        public void require(RouteSettings.Upstream upstream) throws IOException {
            if (objection == null) {
                return;
            }
            throw new IOException((upstream.replacesBinding()
                            ? "channel_binding=require cannot pass through a proxy, so the certificate of "
                                    + upstream.address() + " must be checked instead, and that failed: "
                            : "the server at " + upstream.address() + " does not satisfy sslmode="
                                    + Words.of(upstream.mode()) + ": ")
                    + objection
                    + (objection.contains("certification path")
                            ? ". Download the provider's CA certificate, and name its file in PGSSLROOTCERT or in the URL's sslrootcert."
                            : objection.contains("is not for")
                                    ? ". Use the host name that the provider gave. For a tunnel, add hostaddr=127.0.0.1 to that URL."
                                    : "."));
        }
    }

    /** What to tell the user of an upstream whose check stands in for channel binding. */
    public static String bindingReplaced(RouteSettings.Upstream upstream) {
        return "channel_binding=require cannot pass through a proxy. Instead, the proxy checks the certificate and the name of "
                + upstream.address() + " against " + (upstream.ca() == null ? "the system's CAs" : upstream.ca()) + ".";
    }
}
