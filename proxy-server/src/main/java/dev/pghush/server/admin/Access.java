package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.transport.Address;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Who may see users' data.
 *
 * @param token gives the bearer token, or null if there is none
 * @param trustLoopback whether a request over loopback needs no token, wherever else the port can be reached
 * @param loadBalancers the peers that may send a PROXY header
 */
public record Access(
        Address.Tcp address,
        Supplier<@Nullable String> token,
        BooleanSupplier trustLoopback,
        Predicate<InetAddress> loadBalancers) {
    /** What a request has shown of who sent it. {@code bearer} is its token, or empty. */
    record Caller(String bearer, boolean overLoopback) {
        static Caller of(Channel channel, HttpRequest request) {
            String[] given =
                    request.headers().get(HttpHeaderNames.AUTHORIZATION, "").split(" +", 2);
            return new Caller(
                    given.length == 2 && given[0].equalsIgnoreCase("Bearer") ? given[1] : "",
                    Access.overLoopback(channel, request));
        }

        private boolean bears(String token) {
            return !bearer.isEmpty() && MessageDigest.isEqual(bearer.getBytes(UTF_8), token.getBytes(UTF_8));
        }
    }

    /** The refusal that a caller gets under the settings of this moment, if any. */
    Optional<Reply> refusal(Caller caller) {
        String wanted = token.get();
        boolean openToLoopback = trustLoopback.getAsBoolean() || (wanted == null && address.local());
        if ((openToLoopback && caller.overLoopback) || (wanted != null && caller.bears(wanted))) {
            return Optional.empty();
        } else if (wanted != null) {
            return Optional.of(Reply.text(
                    HttpResponseStatus.UNAUTHORIZED, "This needs the token in admin.token-file, as a bearer token."));
        }
        return Optional.of(
                Reply.text(
                        HttpResponseStatus.FORBIDDEN,
                        openToLoopback
                                ? "This shows users' data, so without admin.token-file it answers only over loopback, under a loopback host name, and not through a load balancer."
                                : "This shows users' data, so on an admin address that is not loopback it needs admin.token-file or admin.trust-loopback."));
    }

    private static boolean overLoopback(Channel channel, HttpRequest request) {
        // Another site can point its own name at 127.0.0.1, and a browser would then let it read the answer.
        String host = request.headers()
                .get(HttpHeaderNames.HOST, "")
                .replaceFirst(":[0-9]+$", "")
                .replaceAll("^\\[|]$", "");
        return new Address.Tcp(host, 0).local()
                // Both ends count: a service mesh passes remote clients on from 127.0.0.6, but to the pod's own
                // address.
                && loopback(channel.remoteAddress())
                && loopback(channel.localAddress())
                // A load balancer on this machine makes any remote client a loopback peer.
                && !BalancerHeader.forwarded(request);
    }

    private static boolean loopback(SocketAddress end) {
        return end instanceof InetSocketAddress tcp && tcp.getAddress().isLoopbackAddress();
    }
}
