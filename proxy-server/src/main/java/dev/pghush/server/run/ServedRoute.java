package dev.pghush.server.run;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.count.SharedBooks;
import dev.pghush.core.internal.transport.Route;
import dev.pghush.core.policy.Cidr;
import dev.pghush.core.tls.ListenerTls;
import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.rules.internal.engine.Engine;
import dev.pghush.server.admin.Metrics;
import dev.pghush.server.config.RouteSettings;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A route by its name, with what outlasts each change of its settings: its books and its rules' state. */
final class ServedRoute {
    final String name;
    final Books books;
    final Engine engine;

    /** The value of the metrics' label {@code route}, or empty for no such label. */
    private volatile String label = "";

    /** What the file says. It is null until the route is in force, and again once it is removed. */
    private volatile @Nullable RouteSettings settings;

    /** What the runtime was given for those settings. */
    private volatile Route.@Nullable Settings running;

    /** Why some of its rules can never match, by their names. Finding that out takes too long to do it for each report. */
    private volatile Map<String, String> unreachable = Map.of();

    ServedRoute(String name, Books books, Engine engine) {
        this.name = name;
        this.books = books;
        this.engine = engine;
    }

    /** What the runtime needs for these settings. It is the same as before, unless new connections would differ. */
    Route.Settings prepare(RouteSettings wanted, Secrets secrets, Duration handshakeTimeout, Metrics metrics) {
        ListenerTls toClients = secrets.listener(wanted);
        UpstreamTls toServer = secrets.upstream(wanted);
        RouteSettings before = settings;
        Route.Settings present = running;
        if (before != null
                && present != null
                && !moves(wanted)
                && Objects.equals(before.passwordless(), wanted.passwordless())
                && Objects.equals(present.listenerTls().get(), toClients)
                && Objects.equals(present.upstreamTls().get(), toServer)
                && present.handshakeTimeout().equals(handshakeTimeout)) {
            return present;
        }
        return new Route.Settings(
                name,
                wanted.listen().address(),
                () -> toClients,
                Cidr.anyOf(wanted.listen().loadBalancers()),
                wanted.passwordlessClients(),
                wanted.upstream().address(),
                () -> toServer,
                wanted.upstream().connectTimeout(),
                handshakeTimeout,
                engine,
                books,
                nanos -> metrics.connected(label, nanos),
                new Route.Access(
                        wanted.upstream().hostAddress(), wanted.upstream().anyEncryption(), wanted.otherUsers()));
    }

    /** Whether these settings change where it listens or leads, or the TLS there. */
    boolean moves(RouteSettings wanted) {
        RouteSettings before = settings;
        return before == null
                || !before.listen().equals(wanted.listen())
                || !before.upstream().equals(wanted.upstream());
    }

    /** Applies the rules, now that the runtime serves what was prepared. */
    @SuppressWarnings("ReferenceEquality") // Each reading of the file makes new rules.
    void commit(RouteSettings wanted, Route.Settings prepared, boolean labelled) {
        if (engine.rules() != wanted.rules()) {
            engine.load(wanted.rules());
        }
        if (settings()
                .filter(old ->
                        !old.upstream().address().equals(wanted.upstream().address()))
                .isPresent()) {
            engine.upstreamChanged();
        }
        unreachable = wanted.rules().unreachable();
        label = labelled ? name : "";
        settings = wanted;
        running = prepared;
    }

    /** Its settings, unless it was removed and only waits for its sessions to end. */
    Optional<RouteSettings> settings() {
        return Optional.ofNullable(settings);
    }

    void remove() {
        settings = null;
        running = null;
    }

    /** Gives its memory back. */
    void release() {
        engine.release();
        SharedBooks.release(books);
    }

    Map<String, String> unreachable() {
        return unreachable;
    }

    String label() {
        return label;
    }

    /** When each of its certificates expires, in seconds since 1970, by its side. */
    @SuppressWarnings("JavaUtilDate") // That is what a certificate gives.
    Map<String, Long> expiries() {
        Optional<Route.Settings> present = Optional.ofNullable(running);
        Map<String, Long> expiries = new TreeMap<>();
        present.map(route -> route.listenerTls().get())
                .map(ListenerTls::certificate)
                .ifPresent(own -> expiries.put("listen", own.getNotAfter().getTime() / 1000));
        present.map(route -> route.upstreamTls().get())
                .map(UpstreamTls::certificate)
                .ifPresent(own -> expiries.put("upstream", own.getNotAfter().getTime() / 1000));
        return expiries;
    }
}
