package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pghush.core.transport.Address;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.net.InetAddress;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Who may see users' data.
 *
 * @param token gives the bearer token, or null if there is none
 * @param loadBalancers the peers that may send a PROXY header
 */
public record Access(Address.Tcp address, Supplier<@Nullable String> token, Predicate<InetAddress> loadBalancers) {
    /** The refusal for a request, if it gets one. */
    Optional<Reply> refusal(HttpRequest request) {
        String wanted = token.get();
        if (wanted != null) {
            String[] given =
                    request.headers().get(HttpHeaderNames.AUTHORIZATION, "").split(" +", 2);
            return given.length == 2
                            && given[0].equalsIgnoreCase("Bearer")
                            && MessageDigest.isEqual(given[1].getBytes(UTF_8), wanted.getBytes(UTF_8))
                    ? Optional.empty()
                    : Optional.of(Reply.text(
                            HttpResponseStatus.UNAUTHORIZED,
                            "This needs the token in admin.token-file, as a bearer token."));
        }
        // A balancer on this machine makes any stranger a loopback peer.
        if (BalancerHeader.forwarded(request)) {
            return Optional.of(Reply.text(
                    HttpResponseStatus.FORBIDDEN,
                    "This shows users' data, so through a load balancer it needs admin.token-file."));
        }
        // Another site can point its own name at 127.0.0.1, and a browser would then let it read the answer.
        String host = request.headers()
                .get(HttpHeaderNames.HOST, "")
                .replaceFirst(":[0-9]+$", "")
                .replaceAll("^\\[|]$", "");
        return address.local() && new Address.Tcp(host, 0).local()
                ? Optional.empty()
                : Optional.of(
                        Reply.text(
                                HttpResponseStatus.FORBIDDEN,
                                "This shows users' data, so without admin.token-file it answers only on a loopback admin address, under a loopback host name."));
    }
}
