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

    /**
     * Starts to listen. What it buffers, and how many sessions it takes, follow the memory of the process.
     *
     * @param connectNanos is told, on an event loop, how long each connection to the upstream took
     * @throws IOException with a sentence that says why the address cannot be had
     */
    public ProxyServer(ProxySettings settings, NoticePolicy policy, Books books, LongConsumer connectNanos)
            throws IOException {
        runtime = new ProxyRuntime(
                settings.transport(),
                settings.threads(),
                new Budget(Memory.ofThisProcess().buffers(0)),
                settings.inspectBytes(),
                settings.labelSets(),
                false);
        runtime.limit(settings.connections(), settings.descriptors());
        try {
            runtime.serve(List.of(
                    new ProxyRuntime.Plan(SessionIdentity.DEFAULT_ROUTE, settings, policy, books, connectNanos)));
        } catch (IOException e) {
            runtime.close();
            throw e;
        }
    }

    /** Where it listens, with the port that was chosen if the settings left that open. */
    public Address address() {
        return runtime.address(SessionIdentity.DEFAULT_ROUTE).orElseThrow();
    }

    /** How many sessions are open. */
    public int sessions() {
        return runtime.sessions();
    }

    /** Whose the authenticated sessions are. */
    public List<SessionIdentity> identities() {
        return runtime.relays().flatMap(relay -> relay.identity().stream()).toList();
    }

    /** How many sessions there may be: the configured limit, or fewer for want of file descriptors or memory. */
    public int sessionLimit() {
        return runtime.sessionLimit();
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
        runtime.refuse();
        return runtime.drain(timeout, false);
    }

    /** Closes every socket at once. */
    @Override
    public void close() {
        runtime.close();
    }
}
