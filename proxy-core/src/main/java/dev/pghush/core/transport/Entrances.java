package dev.pghush.core.transport;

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
final class Entrances {
    /** A connection whose first packet has come needs one round trip more before it can be accepted. */
    private static final Duration HANDSHAKE_TIME = Duration.ofMillis(500);

    private final IoLoop acceptor;
    private final boolean shared;
    private final List<Entrance> all = new CopyOnWriteArrayList<>();

    /** If the ports are {@code shared}, another process may have them too. */
    Entrances(IoLoop acceptor, boolean shared) {
        this.acceptor = acceptor;
        this.shared = shared;
    }

    List<Entrance> all() {
        return all;
    }

    /** The entrance of a route that is in force. */
    Optional<Entrance> named(String name) {
        return all.stream()
                .filter(each ->
                        !each.route().removed() && each.route().plan().name().equals(name))
                .findFirst();
    }

    /** Every version of every route. */
    List<Route> routes() {
        return all.stream().flatMap(entrance -> entrance.routes().stream()).toList();
    }

    /**
     * Makes these the routes. One that is not among them refuses new sessions, and keeps its address for the cancel
     * requests of those that it has.
     *
     * @param versions makes the new version of a route
     * @throws IOException with a sentence, if an address cannot be had; nothing has changed then
     */
    synchronized void apply(List<ProxyRuntime.Plan> plans, Function<ProxyRuntime.Plan, Route> versions)
            throws IOException {
        Map<Entrance, ProxyRuntime.Plan> wanted = new LinkedHashMap<>();
        for (ProxyRuntime.Plan plan : plans) {
            wanted.put(
                    all.stream()
                            .filter(each -> !wanted.containsKey(each) && each.suits(plan))
                            .findFirst()
                            .orElseGet(
                                    () -> new Entrance(acceptor, plan.settings().listen(), shared)),
                    plan);
        }
        List<Entrance> leaving =
                all.stream().filter(each -> !wanted.containsKey(each)).toList();
        bind(wanted, leaving);

        Map<Entrance, Route> next = new LinkedHashMap<>();
        wanted.forEach((entrance, plan) -> {
            boolean unchanged = all.contains(entrance)
                    && !entrance.route().removed()
                    && entrance.route().plan().equals(plan);
            next.put(entrance, unchanged ? entrance.route() : versions.apply(plan));
        });
        next.forEach(Entrance::leadTo);
        all.addAll(0, next.keySet().stream().filter(each -> !all.contains(each)).toList());
        leaving.forEach(entrance -> entrance.route().remove());
        tidy();
    }

    /** Lets go of what the latest sessions of older versions have left behind. */
    synchronized void tidy() {
        all.forEach(Entrance::tidy);
        all.removeIf(Entrance::over);
    }

    /** Leaves all addresses to the process that shares them. No connection is lost on the way. */
    synchronized void handOver() throws InterruptedException {
        all.forEach(Entrance::turnAway);
        Thread.sleep(HANDSHAKE_TIME.toMillis());
        all.forEach(Entrance::unbind);
    }

    synchronized void close() {
        all.forEach(Entrance::close);
    }

    private void bind(Map<Entrance, ProxyRuntime.Plan> wanted, List<Entrance> leaving) throws IOException {
        List<Entrance> madeWay = new ArrayList<>();
        try {
            for (Entrance entrance : wanted.keySet()) {
                try {
                    entrance.bind();
                } catch (IOException inUse) {
                    // The port may be held by this very process, under the address that the route is leaving.
                    List<Entrance> holders = leaving.stream()
                            .filter(each -> each.holdsPortOf(entrance.address()))
                            .toList();
                    holders.forEach(Entrance::unbind);
                    madeWay.addAll(holders);
                    entrance.bind();
                }
            }
        } catch (IOException e) {
            wanted.keySet().stream().filter(each -> !all.contains(each)).forEach(Entrance::unbind);
            for (Entrance entrance : madeWay) {
                entrance.bind();
                entrance.leadTo(entrance.route());
            }
            throw e;
        }
    }
}
