package dev.pghush.server.run;

import static java.util.stream.Collectors.toMap;

import dev.pghush.core.count.Books;
import dev.pghush.core.policy.Cidr;
import dev.pghush.core.tls.ListenerTls;
import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.core.transport.ProxyRuntime;
import dev.pghush.rules.RuleEngine;
import dev.pghush.server.admin.Metrics;
import dev.pghush.server.config.RouteSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A route by its name, with what outlasts each change of its settings: its books and its rules' state. */
final class ServedRoute {
    /** All that new connections depend on. While it stays the same, the runtime keeps the route as it is. */
    private record Inputs(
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
        private final Inputs inputs;

        private Change(RouteSettings newSettings, Inputs inputs, ProxyRuntime.Plan plan) {
            this.newSettings = newSettings;
            this.inputs = inputs;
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
                    || !before.inputs.listen.equals(inputs.listen)
                    || !before.inputs.upstream.equals(inputs.upstream);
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
        Inputs inputs = new Inputs(
                route.listen(),
                route.upstream(),
                route.passwordless(),
                secrets.listener(route),
                secrets.upstream(route),
                handshakeTimeout);
        Change before = latest;
        if (before != null && before.inputs.equals(inputs)) {
            return new Change(route, inputs, before.plan);
        }
        ProxyRuntime.Wiring wiring = new ProxyRuntime.Wiring(
                route.listen().address(),
                inputs::listenerTls,
                Cidr.anyOf(route.listen().loadBalancers()),
                route.passwordlessClients(),
                route.upstream().address(),
                inputs::upstreamTls,
                route.upstream().connectTimeout(),
                handshakeTimeout);
        return new Change(
                route,
                inputs,
                new ProxyRuntime.Plan(name, wiring, engine, books, nanos -> metrics.connected(label, nanos)));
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
        Optional<Inputs> inputs = Optional.ofNullable(latest).map(change -> change.inputs);
        Map<String, Long> expiries = new TreeMap<>();
        Map.of(
                        "listen",
                        inputs.map(Inputs::listenerTls).map(ListenerTls::certificate),
                        "upstream",
                        inputs.map(Inputs::upstreamTls).map(UpstreamTls::certificate))
                .forEach((side, certificate) -> certificate.ifPresent(
                        own -> expiries.put(side, own.getNotAfter().getTime() / 1000)));
        return expiries;
    }
}
