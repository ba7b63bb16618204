package dev.pghush.core.transport;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.socket.Loop;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** What a process has once, however many routes it serves: the event loops, the memory budget and admission. */
final class ProxyRuntime implements AutoCloseable {
    private final EventLoopGroup group;
    private final List<Loop> loops = new ArrayList<>();
    private final Admission admission;
    private final List<Route> routes = new CopyOnWriteArrayList<>();

    /** The system's resolver blocks, so it has a thread of its own. */
    private final ExecutorService resolver =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("pghush-resolver", true));

    ProxyRuntime(Transport transport, int threads, Budget budget, Admission admission) {
        this.admission = admission;
        Transport forRelay = transport.forRelay();
        group = forRelay.group(threads, "pghush-relay");
        group.forEach(executor -> loops.add(new Loop((EventLoop) executor, forRelay.network(), budget)));
    }

    List<Loop> loops() {
        return loops;
    }

    Admission admission() {
        return admission;
    }

    Executor resolver() {
        return resolver;
    }

    /**
     * Starts to serve a route.
     *
     * @throws IOException with a sentence that says why its address cannot be had
     */
    Route open(Route.Plan plan) throws IOException {
        Route route = new Route(this, plan);
        routes.add(route);
        return route;
    }

    CompletableFuture<Void> ping() {
        return CompletableFuture.allOf(loops.stream()
                .map(loop -> CompletableFuture.runAsync(() -> {}, loop.executor()))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** See {@link ProxyServer#drain}. */
    int drain(Duration timeout) throws InterruptedException {
        admission.drain();
        routes.forEach(route -> route.forEachConnection(ClientConnection::drain));
        if (admission.awaitNoSessions(timeout)) {
            return 0;
        }
        int cut = admission.sessions();
        routes.forEach(route -> route.forEachConnection(ClientConnection::cut));
        admission.awaitNoSessions(Relay.CANCEL_TIME.plusMillis(500));
        return cut;
    }

    @Override
    public void close() {
        if (group.isShuttingDown()) {
            return;
        }
        routes.forEach(Route::close);
        group.shutdownGracefully(0, 1, SECONDS)
                .addListener(stopped -> loops.forEach(Loop::release))
                .awaitUninterruptibly(2, SECONDS);
        resolver.shutdownNow();
    }
}
