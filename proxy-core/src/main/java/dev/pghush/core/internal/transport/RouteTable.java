package dev.pghush.core.internal.transport;

import dev.pghush.core.internal.socket.IoLoop;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;

/** The listeners of a process and their routes. They change together or not at all. */
final class RouteTable {
    /** A connection whose first packet has come needs one round trip more before it can be accepted. */
    private static final Duration HANDSHAKE_TIME = Duration.ofMillis(500);

    private final IoLoop loop;
    private final boolean shared;
    private final List<Acceptor> all = new CopyOnWriteArrayList<>();

    /** If the ports are {@code shared}, another process may have them too. */
    RouteTable(IoLoop loop, boolean shared) {
        this.loop = loop;
        this.shared = shared;
    }

    List<Acceptor> all() {
        return all;
    }

    /** The acceptor of a route that is in force. */
    Optional<Acceptor> named(String name) {
        return all.stream()
                .filter(each -> !each.route().removed()
                        && each.route().settings().name().equals(name))
                .findFirst();
    }

    /** Every version of every route. */
    List<Route> routes() {
        return all.stream().flatMap(acceptor -> acceptor.routes().stream()).toList();
    }

    /**
     * Makes these the routes. One that is not among them refuses new sessions, and keeps its address for the cancel
     * requests of those that it has.
     *
     * @param versions makes the new version of a route
     * @throws IOException with a sentence, if an address cannot be had; nothing has changed then
     */
    synchronized void apply(List<Route.Settings> routes, Function<Route.Settings, Route> versions) throws IOException {
        Map<Acceptor, Route.Settings> wanted = new LinkedHashMap<>();
        for (Route.Settings settings : routes) {
            wanted.put(
                    all.stream()
                            .filter(each -> !wanted.containsKey(each) && each.suits(settings))
                            .findFirst()
                            .orElseGet(() -> new Acceptor(loop, settings.listen(), shared)),
                    settings);
        }
        List<Acceptor> leaving =
                all.stream().filter(each -> !wanted.containsKey(each)).toList();
        bind(wanted, leaving);

        Map<Acceptor, Route> next = new LinkedHashMap<>();
        wanted.forEach((acceptor, settings) -> {
            boolean unchanged = all.contains(acceptor)
                    && !acceptor.route().removed()
                    && acceptor.route().settings().equals(settings);
            next.put(acceptor, unchanged ? acceptor.route() : versions.apply(settings));
        });
        next.forEach(Acceptor::leadTo);
        all.addAll(0, next.keySet().stream().filter(each -> !all.contains(each)).toList());
        leaving.forEach(acceptor -> acceptor.route().remove());
        tidy();
    }

    /** Lets go of what the latest sessions of older versions have left behind. */
    synchronized void tidy() {
        all.forEach(Acceptor::tidy);
        all.removeIf(Acceptor::over);
    }

    /** Leaves all addresses to the process that shares them. No connection is lost on the way. */
    synchronized void handOver() throws InterruptedException {
        all.forEach(Acceptor::turnAway);
        Thread.sleep(HANDSHAKE_TIME.toMillis());
        all.forEach(Acceptor::unbind);
    }

    synchronized void close() {
        all.forEach(Acceptor::close);
    }

    private void bind(Map<Acceptor, Route.Settings> wanted, List<Acceptor> leaving) throws IOException {
        List<Acceptor> madeWay = new ArrayList<>();
        try {
            for (Acceptor acceptor : wanted.keySet()) {
                try {
                    acceptor.bind();
                } catch (IOException inUse) {
                    // The port may be held by this very process, under the address that the route is leaving.
                    List<Acceptor> holders = leaving.stream()
                            .filter(each -> each.holdsPortOf(acceptor.address()))
                            .toList();
                    holders.forEach(Acceptor::unbind);
                    madeWay.addAll(holders);
                    acceptor.bind();
                }
            }
        } catch (IOException e) {
            wanted.keySet().stream().filter(each -> !all.contains(each)).forEach(Acceptor::unbind);
            for (Acceptor acceptor : madeWay) {
                acceptor.bind();
                acceptor.leadTo(acceptor.route());
            }
            throw e;
        }
    }
}
