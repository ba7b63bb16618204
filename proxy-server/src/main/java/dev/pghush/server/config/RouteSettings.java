package dev.pghush.server.config;

import dev.pghush.core.policy.Cidr;
import dev.pghush.core.tls.KeyFiles;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.transport.Address;
import dev.pghush.rules.RuleSet;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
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

    /** The server's leg. {@code automatic} says that the mode was worked out rather than set. */
    public record Upstream(
            Address address,
            Duration connectTimeout,
            TlsMode mode,
            boolean automatic,
            @Nullable Path ca,
            @Nullable KeyFiles tls) {}

    /** Whether a client at this address may be let in without a challenge. */
    public Predicate<InetAddress> passwordlessClients() {
        // Sessions keep this test, and it must not keep the rules of its day alive.
        boolean local = listen.address.local();
        return passwordless == null ? client -> local : Cidr.anyOf(passwordless);
    }
}
