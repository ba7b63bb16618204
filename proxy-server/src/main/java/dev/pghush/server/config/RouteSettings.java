package dev.pghush.server.config;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.policy.Cidr;
import dev.pghush.core.tls.KeyFiles;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.transport.Address;
import dev.pghush.rules.RuleSet;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A listener and its upstream, with all that it inherits from the top level.
 *
 * @param passwordless the clients that may be let in without a challenge, or null for {@code auto}
 * @param modeSetBy where the mode of its rules comes from: a flag, a variable, a file and a line, or the default
 * @param rulesSetBy the same for its list of rules
 */
public record RouteSettings(
        String name,
        Listen listen,
        Upstream upstream,
        @Nullable List<Cidr> passwordless,
        RuleSet rules,
        String modeSetBy,
        String rulesSetBy) {
    /** The client's leg. */
    public record Listen(
            Address address,
            @Nullable KeyFiles tls,
            @Nullable Path clientCa,
            boolean tlsRequired,
            List<Cidr> loadBalancers) {}

    /**
     * The server's leg.
     *
     * @param hostAddress where to connect without looking the name up
     * @param automatic whether the mode was worked out rather than set
     * @param url what named the server, if that is more than an address. The proxy then acts for its own user.
     * @param replacesBinding whether the mode stands in for the channel binding that a URL requires
     */
    public record Upstream(
            Address address,
            @Nullable InetAddress hostAddress,
            Duration connectTimeout,
            TlsMode mode,
            boolean automatic,
            @Nullable Path ca,
            @Nullable KeyFiles tls,
            @Nullable Destination url,
            boolean replacesBinding) {
        /**
         * The leg to a connection string's server, for the proxy's own user. The stricter mode counts, and a file that
         * is set here beats the demand's.
         *
         * @param environment may name the system's CAs, as it does for libpq
         * @throws IllegalArgumentException if the demand cannot be met
         */
        public Upstream to(Destination server, TlsDemand demand, Map<String, String> environment) {
            Address target = server.address();
            if (target instanceof Address.Unix) {
                if (demand.binding()) {
                    throw new IllegalArgumentException(
                            "channel_binding=require needs TLS, which a Unix socket never has");
                }
                return new Upstream(
                        target, null, connectTimeout, TlsMode.DISABLE, automatic, null, null, server, false);
            }
            TlsMode asked = requireNonNullElse(demand.mode(), TlsMode.PREFER);
            boolean follows = asked.compareTo(mode) > 0
                    ? automatic || demand.requiresTls()
                    : automatic && asked == TlsMode.DISABLE;
            TlsMode chosen = follows ? asked : mode;
            Path roots = ca != null ? ca : demand.ca();
            if (roots == null && !demand.systemRoots() && chosen.compareTo(TlsMode.VERIFY_CA) >= 0) {
                // pgjdbc reads no variable, but this lets a JDBC URL stay as the provider gave it.
                roots = Destination.variable(environment, "PGSSLROOTCERT")
                        .filter(name -> !name.equals("system"))
                        .map(name -> Path.of(name).toAbsolutePath())
                        .orElse(null);
            }
            if (roots == null && chosen == TlsMode.VERIFY_CA) {
                throw new IllegalArgumentException(
                        "sslmode=verify-ca needs sslrootcert, since anyone can get a certificate from a public CA");
            } else if (roots == null && chosen == TlsMode.VERIFY_FULL) {
                roots = Destination.variable(environment, "SSL_CERT_FILE")
                        .map(Path::of)
                        .orElse(null);
            }
            return new Upstream(
                    target,
                    server.hostAddress(),
                    connectTimeout,
                    chosen,
                    automatic && asked == TlsMode.PREFER,
                    roots,
                    tls != null ? tls : demand.keys(),
                    server,
                    demand.binding());
        }

        /** The same, with the server's certificate and name checked against a file, or against the JVM's CAs. */
        public Upstream verifiedBy(@Nullable Path roots) {
            return new Upstream(
                    address, hostAddress, connectTimeout, TlsMode.VERIFY_FULL, false, roots, tls, url, replacesBinding);
        }

        /** Whether the leg may be as the server likes it. Nobody has asked for more, and it stays on this machine. */
        public boolean anyEncryption() {
            return automatic
                    && address instanceof Address.Tcp
                    && (hostAddress != null ? hostAddress.isLoopbackAddress() : address.local())
                    && ca == null
                    && tls == null;
        }
    }

    /** The same with other legs. */
    public RouteSettings with(Listen otherListen, Upstream otherUpstream) {
        return new RouteSettings(name, otherListen, otherUpstream, passwordless, rules, modeSetBy, rulesSetBy);
    }

    /** Whether a client at this address is served although it runs as another user than the proxy. */
    public Predicate<InetAddress> otherUsers() {
        boolean lends =
                upstream.address instanceof Address.Unix || (upstream.tls != null && upstream.mode != TlsMode.DISABLE);
        return upstream.url != null && lends && listen.address instanceof Address.Tcp && listen.address.local()
                ? Cidr.anyOf(requireNonNullElse(passwordless, List.of()))
                : client -> true;
    }

    /** Whether a client at this address may be let in without a challenge. */
    public Predicate<InetAddress> passwordlessClients() {
        // Sessions keep this test, and it must not keep the rules of its day alive.
        boolean local = listen.address.local();
        return passwordless == null ? client -> local : Cidr.anyOf(passwordless);
    }
}
