package dev.pghush.server.config;

import dev.pghush.core.policy.Cidr;
import dev.pghush.core.tls.KeyFiles;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.transport.Address;
import dev.pghush.core.transport.Transport;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.text.Glob;
import dev.pghush.server.log.LogFormat;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Everything that is configured. docs/configuration.md says what each part means.
 *
 * @param passwordless the clients that may be let in without a challenge, or null for {@code auto}
 * @param taken the value of each setting by its path, to compare with another's
 */
public record Settings(
        Listen listen,
        Upstream upstream,
        @Nullable List<Cidr> passwordless,
        Admin admin,
        RuleSet rules,
        List<RuleTest> tests,
        boolean attribution,
        List<Glob> skipFunctions,
        double costPerGb,
        Limits limits,
        Network network,
        Shutdown shutdown,
        String logLevel,
        LogFormat logFormat,
        Map<String, String> taken) {
    private static final Pattern RELOADABLE =
            Pattern.compile("rules|mutes|tests|mode|session-override|(summary|cost|log|shutdown)\\..*");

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

    /** The HTTP routes. */
    public record Admin(Address.Tcp address, @Nullable Path tokenFile) {}

    /** The bounds. {@code memory} is 0 for {@code auto}. */
    public record Limits(
            int connections, long memory, Duration handshakeTimeout, int noticeInspect, int labelSets, int keys) {}

    /** The event loops. A null transport is the best that there is, and {@code threads} is 0 for {@code auto}. */
    public record Network(@Nullable Transport transport, int threads) {}

    /** What follows SIGTERM. */
    public record Shutdown(Duration delay, Duration drainTimeout) {}

    /** Whether a client at this address may be let in without a challenge. */
    public Predicate<InetAddress> passwordlessClients() {
        return passwordless == null ? client -> listen.address.local() : Cidr.anyOf(passwordless);
    }

    /** The settings that differ in a newer configuration and that only a restart applies. */
    public List<String> needRestart(Settings newer) {
        return taken.keySet().stream()
                .filter(path ->
                        !RELOADABLE.matcher(path).matches() && !Objects.equals(taken.get(path), newer.taken.get(path)))
                .toList();
    }
}
