package dev.pghush.core.transport;

import dev.pghush.core.tls.ListenerTls;
import dev.pghush.core.tls.UpstreamTls;
import java.net.InetAddress;
import java.time.Duration;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link ProxyServer} needs to know; {@link ProxyServer#builder} has a default for each part.
 * The TLS suppliers are asked for each new connection, so that renewed files
 * take effect, and give null for no TLS.
 *
 * @param loadBalancers the peers that start each connection with a PROXY header
 * @param passwordless the clients that may be let in without a challenge
 * @param connectTimeout how long one address of the upstream may take, TLS included
 * @param handshakeTimeout how long a client may take from connecting to being authenticated
 * @param connections how many sessions there may be
 * @param descriptors how many sockets there may be, on both sides together
 * @param inspectBytes how much of a notice's body the policy sees
 * @param labelSets how many pairs of database and user are counted by name
 */
public record ProxySettings(
        Address listen,
        Supplier<@Nullable ListenerTls> listenerTls,
        Predicate<InetAddress> loadBalancers,
        Predicate<InetAddress> passwordless,
        Address upstream,
        Supplier<@Nullable UpstreamTls> upstreamTls,
        Duration connectTimeout,
        Duration handshakeTimeout,
        int connections,
        long descriptors,
        int inspectBytes,
        int labelSets,
        Transport transport,
        int threads) {}
