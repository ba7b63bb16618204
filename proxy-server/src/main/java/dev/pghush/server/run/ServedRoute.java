package dev.pghush.server.run;

import static java.util.stream.Collectors.toMap;

import dev.pghush.core.count.Books;
import dev.pghush.core.policy.Cidr;
import dev.pghush.core.tls.ListenerTls;
import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.core.transport.ProxyRuntime;
import dev.pghush.core.transport.ProxySettings;
import dev.pghush.core.transport.Transport;
import dev.pghush.rules.RuleEngine;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.metrics.Metrics;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A route by its name, with what outlasts each change of its settings: its books and its rules' state. */
final class ServedRoute {
    /** All that new connections depend on. While it stays the same, the runtime keeps the route as it is. */
    private record Wiring(
            RouteSettings.Listen listen,
            RouteSettings.Upstream upstream,
            @Nullable List<Cidr> passwordless,
            @Nullable ListenerTls listenerTls,
            @Nullable UpstreamTls upstreamTls,
            Duration handshakeTimeout) {}

    /** A change that is ready to be put in force. */
    final class Change {
        final ProxyRuntime.Plan plan;
        private final RouteSettings newSettings;
        private final Wiring wiring;

        private Change(RouteSettings newSettings, Wiring wiring, ProxyRuntime.Plan plan) {
            this.newSettings = newSettings;
            this.wiring = wiring;
            this.plan = plan;
        }

        /** Applies the rules, now that the runtime has the plan. It returns whether the addresses or their TLS changed. */
        @SuppressWarnings("ReferenceEquality") // Each reading of the file makes new rules.
        boolean commit(boolean labelled) {
            Change before = latest;
            if (engine.rules() != newSettings.rules()) {
                engine.load(newSettings.rules());
            }
            label = labelled ? name : "";
            latest = this;
            return before == null
                    || !before.wiring.listen.equals(wiring.listen)
                    || !before.wiring.upstream.equals(wiring.upstream);
        }
    }

    final String name;
    final Books books;
    final RuleEngine engine;

    /** The value of the metrics' label {@code route}, or empty for no such label. */
    private volatile String label = "";

    /** Null until the route is in force, and again once it is removed. */
    private volatile @Nullable Change latest;

    ServedRoute(String name, Books books, RuleEngine engine) {
        this.name = name;
        this.books = books;
        this.engine = engine;
    }

    Change change(RouteSettings route, Secrets secrets, Duration handshakeTimeout, Metrics metrics) {
        Wiring wiring = new Wiring(
                route.listen(),
                route.upstream(),
                route.passwordless(),
                secrets.listener(route),
                secrets.upstream(route),
                handshakeTimeout);
        Change before = latest;
        if (before != null && before.wiring.equals(wiring)) {
            return new Change(route, wiring, before.plan);
        }
        ProxySettings settings = new ProxySettings(
                route.listen().address(),
                wiring::listenerTls,
                Cidr.anyOf(route.listen().loadBalancers()),
                route.passwordlessClients(),
                route.upstream().address(),
                wiring::upstreamTls,
                route.upstream().connectTimeout(),
                handshakeTimeout,
                // The runtime has its own limits, transport and threads.
                0,
                0,
                0,
                0,
                Transport.NIO,
                0);
        return new Change(
                route,
                wiring,
                new ProxyRuntime.Plan(name, settings, engine, books, nanos -> metrics.connected(label, nanos)));
    }

    /** Its settings, unless it was removed and only waits for its sessions to end. */
    Optional<RouteSettings> settings() {
        return Optional.ofNullable(latest).map(change -> change.newSettings);
    }

    void remove() {
        latest = null;
    }

    /** Gives its memory back. */
    void release() {
        engine.release();
        books.release();
    }

    String label() {
        return label;
    }

    Map<String, Long> avoidedBytes() {
        return engine.samplers().entrySet().stream()
                .collect(toMap(Map.Entry::getKey, each -> each.getValue().risingEstimate()));
    }

    /** When each of its certificates expires, in seconds since 1970, by its side. */
    @SuppressWarnings("JavaUtilDate") // That is what a certificate gives.
    Map<String, Long> expiries() {
        Optional<Wiring> wiring = Optional.ofNullable(latest).map(change -> change.wiring);
        Map<String, Long> expiries = new TreeMap<>();
        Map.of(
                        "listen",
                        wiring.map(Wiring::listenerTls).map(ListenerTls::certificate),
                        "upstream",
                        wiring.map(Wiring::upstreamTls).map(UpstreamTls::certificate))
                .forEach((side, certificate) -> certificate.ifPresent(
                        own -> expiries.put(side, own.getNotAfter().getTime() / 1000)));
        return expiries;
    }
}
