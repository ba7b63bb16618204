package dev.pghush.core.transport;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.memory.Memory;
import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.policy.SessionIdentity;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;

/** A running proxy with one route: one listener, one upstream, and a policy for the notices between them. */
public final class ProxyServer implements AutoCloseable {
    private final ProxyRuntime runtime;
    private final Route route;

    /**
     * Starts to listen. What it buffers, and how many sessions it takes, follow the memory of the process.
     *
     * @param connectNanos is told, on an event loop, how long each connection to the upstream took
     * @throws IOException with a sentence that says why the address cannot be had
     */
    public ProxyServer(ProxySettings settings, NoticePolicy policy, Books books, LongConsumer connectNanos)
            throws IOException {
        this(
                settings,
                policy,
                books,
                connectNanos,
                new Budget(Memory.ofThisProcess().buffers(0)));
    }

    /** Starts to listen, within a given budget. This form is for pghush's own program, and no API. */
    public ProxyServer(
            ProxySettings settings, NoticePolicy policy, Books books, LongConsumer connectNanos, Budget budget)
            throws IOException {
        Memory memory = Memory.ofThisProcess();
        Admission admission =
                new Admission(settings.connections(), settings.descriptors(), memory.connections(budget.limit()));
        runtime = new ProxyRuntime(settings.transport(), settings.threads(), budget, admission);
        int inspectBytes =
                memory.noticeHead(settings.inspectBytes(), runtime.loops().size());
        try {
            route = runtime.open(new Route.Plan("default", settings, policy, books, inspectBytes, connectNanos));
        } catch (IOException e) {
            runtime.close();
            throw e;
        }
    }

    /** Where it listens, with the port that was chosen if the settings left that open. */
    public Address address() {
        return route.address();
    }

    /** How many sessions are open. */
    public int sessions() {
        return runtime.admission().sessions();
    }

    /** Whose the authenticated sessions are. */
    public List<SessionIdentity> identities() {
        return route.identities();
    }

    /** How many sessions there may be: the configured limit, or fewer for want of file descriptors or memory. */
    public int sessionLimit() {
        return route.sessionLimit();
    }

    /** Completes when every event loop has run a task, which a stuck one never does. */
    public CompletableFuture<Void> ping() {
        return runtime.ping();
    }

    /**
     * Refuses new sessions and closes each open one as soon as it is outside a transaction. At the timeout, running
     * statements are cancelled, and their answers are awaited for a few seconds more. Cancel requests still pass.
     *
     * @return how many sessions had to be cut
     */
    public int drain(Duration timeout) throws InterruptedException {
        return runtime.drain(timeout);
    }

    /** Closes every socket at once. */
    @Override
    public void close() {
        runtime.close();
    }
}
