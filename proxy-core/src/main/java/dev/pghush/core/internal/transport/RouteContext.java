package dev.pghush.core.internal.transport;

import dev.pghush.core.count.Ledger;
import dev.pghush.core.internal.session.LoopContext;
import dev.pghush.core.internal.socket.IoLoop;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What the connections of one route share on one event loop.
 *
 * @param connections those that are open; any thread may read it
 */
record RouteContext(
        Route route,
        IoLoop loop,
        Admission admission,
        Upstream upstream,
        Ledger ledger,
        LoopContext sessions,
        Set<ClientConnection> connections) {
    Route.Settings settings() {
        return route.settings();
    }

    Stream<Relay> relays() {
        return connections.stream().flatMap(connection -> connection.relay().stream());
    }
}
