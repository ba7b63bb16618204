package dev.pghush.core.transport;

import dev.pghush.core.count.LabelSets;
import dev.pghush.core.count.Ledger;
import dev.pghush.core.internal.socket.Loop;
import dev.pghush.core.session.SessionContext;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What the connections of one route share on one event loop.
 *
 * @param connections those that are open; any thread may read it
 */
record RouteContext(
        Route.Plan plan,
        Loop loop,
        Admission admission,
        Upstream upstream,
        Ledger ledger,
        SessionContext sessions,
        Set<ClientConnection> connections) {
    /** Makes the context. It must be called on the loop's thread, whose ledger it takes. */
    static RouteContext onThisThread(
            Route.Plan plan, Loop loop, Admission admission, Upstream upstream, LabelSets labelSets) {
        Ledger ledger = plan.books().ledger();
        SessionContext sessions =
                new SessionContext(loop.budget(), loop::now, plan.policy(), ledger, labelSets, plan.inspectBytes());
        return new RouteContext(plan, loop, admission, upstream, ledger, sessions, ConcurrentHashMap.newKeySet());
    }

    ProxySettings settings() {
        return plan.settings();
    }
}
