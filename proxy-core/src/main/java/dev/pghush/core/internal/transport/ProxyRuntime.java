package dev.pghush.core.internal.transport;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.count.LabelSets;
import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.internal.memory.Memory;
import dev.pghush.core.internal.session.SessionStatus;
import dev.pghush.core.internal.session.Workspace;
import dev.pghush.core.internal.socket.IoLoop;
import dev.pghush.core.internal.socket.Network;
import dev.pghush.core.internal.traffic.TrafficReport;
import dev.pghush.core.internal.traffic.TrafficTable;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.transport.Address;
import dev.pghush.core.transport.Transport;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * What a process has once, however many routes it serves: the event loops, the memory budget and admission.
 */
public final class ProxyRuntime implements AutoCloseable {
    /** What a version of a route takes for each loop, as measured. */
    private static final long VERSION_BYTES = 2560;

    private final EventLoopGroup group;
    private final Map<IoLoop, Workspace> loops = new LinkedHashMap<>();
    private final Admission admission;
    private final RouteTable table;
    private final LabelSets labelSets;
    private final int inspectBytes;

    /**
     * Starts the loops, with no route yet. {@link #limit} must follow.
     *
     * @param threads how many loops
     * @param inspectBytes how much of a notice's body the policies see, as far as the memory allows
     * @param labelSets how many pairs of database and user are counted by name, on all routes together
     * @param sharedPorts whether another process may listen on the same addresses, to take them over
     */
    public ProxyRuntime(
            Transport wanted, int threads, Budget budget, int inspectBytes, int labelSets, boolean sharedPorts) {
        Memory memory = Memory.ofThisProcess();
        admission = new Admission(1, 0, memory.connections(budget.limit()));
        // The relay has sockets of its own for epoll and NIO. Where there is kqueue, the JDK's selector uses it.
        boolean epoll = wanted == Transport.EPOLL;
        Network network = epoll ? Network.epoll() : Network.nio();
        group = (epoll ? wanted : Transport.NIO).group(threads, "pghush-relay");
        group.forEach(executor -> {
            IoLoop loop = new IoLoop((EventLoop) executor, network, budget);
            loops.put(loop, new Workspace(budget, budget.allocator(), loop::now));
        });
        table = new RouteTable(loops.keySet().iterator().next(), sharedPorts);
        this.labelSets = new LabelSets(labelSets);
        this.inspectBytes = memory.noticeHead(inspectBytes, loops.size());
    }

    /** Counts the traffic by statement, in a table for each loop. It must come before {@link #serve}. */
    public void countTraffic(Supplier<TrafficTable> tables, int labelSets) {
        LabelSets applications = new LabelSets(labelSets);
        loops.values().forEach(workspace -> workspace.countTraffic(tables.get(), applications));
    }

    /** Where the bytes have gone. Each table is read on its own loop, so the totals add up also under load. */
    public CompletableFuture<TrafficReport> traffic() {
        List<CompletableFuture<TrafficReport>> parts = loops.entrySet().stream()
                .map(loop -> CompletableFuture.supplyAsync(
                        loop.getValue()::traffic, loop.getKey().executor()))
                .toList();
        return CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new))
                .thenApplyAsync(done -> TrafficReport.merge(
                        parts.stream().map(CompletableFuture::join).toList()));
    }

    /**
     * Makes these the routes for new sessions. Open sessions stay as they are, and can still be cancelled.
     *
     * @throws IOException with a sentence that says why an address cannot be had; nothing has changed then
     */
    public void serve(List<Route.Settings> routes) throws IOException {
        table.apply(routes, this::version);
    }

    /** Changes how many sessions, and how many sockets, there may be. */
    public void limit(int connections, long descriptors) {
        admission.limitTo(connections, descriptors);
    }

    /** Lets go of removed routes whose sessions have ended. It is to be called now and then, and not on a loop. */
    public void tidy() {
        table.tidy();
    }

    /**
     * Takes from the sessions' memory what is kept only for their sake: older versions of routes, and so many bytes
     * that the caller keeps for removed ones.
     */
    public void chargeRemovedRoutes(long bytes) {
        admission.chargeOldRoutes(bytes + bytesOfOlderVersions());
    }

    /** How many bytes removed routes may keep, beside the sessions that are open. */
    public long roomForRemovedRoutes() {
        return Math.max(0, admission.roomForOldRoutes() - bytesOfOlderVersions());
    }

    /** How many event loops there are. */
    public int loops() {
        return loops.size();
    }

    /** Where a route that is in force listens, with the port that was chosen if its settings left that open. */
    public Optional<Address> address(String route) {
        return table.named(route).map(Acceptor::address);
    }

    /** What is known of the latest outage of a route's server. */
    public UpstreamHealth upstreamHealth(String route) {
        return table.named(route)
                .map(acceptor -> acceptor.route().upstream().health())
                .orElse(UpstreamHealth.FLAWLESS);
    }

    /** Asks a route's server whether it takes sessions, if there is a doubt about that. The answer goes into its health. */
    public void checkUpstream(String route) {
        IoLoop loop = loops.keySet().iterator().next();
        table.named(route)
                .ifPresent(acceptor -> loop.executor()
                        .execute(() -> acceptor.route().upstream().check(loop)));
    }

    /** Whether a route is in force, or was removed and still has a connection. */
    public boolean serves(String route) {
        return versions(route).findAny().isPresent();
    }

    /** How many sessions are open. */
    public int sessions() {
        return admission.sessions();
    }

    /** How many of them came by a route. */
    public int sessions(String route) {
        return versions(route).mapToInt(version -> version.sessions.get()).sum();
    }

    /** Whose the authenticated sessions are. */
    public List<SessionIdentity> identities() {
        return table.routes().stream()
                .flatMap(Route::relays)
                .flatMap(relay -> relay.identity().stream())
                .toList();
    }

    /** How many sessions there may be: the configured limit, or fewer for want of file descriptors or memory. */
    public int sessionLimit() {
        return table.all().stream()
                .mapToInt(acceptor -> acceptor.route().sessionLimit())
                .min()
                .orElse(0);
    }

    /** At most so many sessions, the noisiest first. Each is read on its own loop. */
    public CompletableFuture<List<SessionStatus>> noisiestSessions(int most) {
        CompletableFuture<List<SessionStatus>> found = CompletableFuture.completedFuture(List.of());
        for (IoLoop loop : loops.keySet()) {
            found = found.thenApplyAsync(before -> withSessionsOf(loop, before, most), loop.executor());
        }
        return found;
    }

    /** Completes when every event loop has run a task, which a stuck one never does. */
    public CompletableFuture<Void> ping() {
        return CompletableFuture.allOf(loops.keySet().stream()
                .map(loop -> CompletableFuture.runAsync(() -> {}, loop.executor()))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Refuses new sessions with 57P03. Cancel requests still pass. */
    public void refuse() {
        admission.refuse();
    }

    /** Leaves the addresses to the process that shares them. The connections that have come so far are served. */
    public void handOver() throws InterruptedException {
        table.handOver();
        ping().join();
    }

    /**
     * Waits for the sessions to end. At the timeout, running statements are cancelled, and their answers are awaited for
     * a few seconds more.
     *
     * @param keepIdle false to close each session as soon as it is outside a transaction
     * @return how many sessions had to be cut
     */
    public int drain(Duration timeout, boolean keepIdle) throws InterruptedException {
        if (!keepIdle) {
            admission.drain();
            forEachConnection(ClientConnection::drain);
        }
        if (admission.awaitNoSessions(timeout)) {
            return 0;
        }
        int cut = admission.sessions();
        admission.refuse();
        forEachConnection(ClientConnection::cut);
        admission.awaitNoSessions(Relay.CANCEL_TIME.plusMillis(500));
        return cut;
    }

    /** Closes every socket at once. */
    @Override
    public void close() {
        if (group.isShuttingDown()) {
            return;
        }
        table.close();
        forEachConnection(ClientConnection::abandon);
        group.shutdownGracefully(0, 1, SECONDS)
                .addListener(stopped -> loops.keySet().forEach(IoLoop::release))
                .awaitUninterruptibly(2, SECONDS);
    }

    private Route version(Route.Settings settings) {
        Route route = new Route(settings, admission, table::routes);
        table.named(settings.name())
                .ifPresent(before -> route.upstream().follow(before.route().upstream()));
        loops.forEach((loop, workspace) -> loop.executor()
                .submit(() -> route.join(loop, workspace, labelSets, inspectBytes))
                .syncUninterruptibly());
        return route;
    }

    private long bytesOfOlderVersions() {
        return VERSION_BYTES
                * loops.size()
                * (table.routes().size() - table.all().size());
    }

    private Stream<Route> versions(String route) {
        return table.routes().stream()
                .filter(version -> version.settings().name().equals(route));
    }

    private List<SessionStatus> withSessionsOf(IoLoop loop, List<SessionStatus> others, int most) {
        // The quietest is at the head, and makes way.
        PriorityQueue<SessionStatus> kept = new PriorityQueue<>(SessionStatus.NOISIEST_FIRST.reversed());
        kept.addAll(others);
        long now = loop.now();
        table.routes().stream().flatMap(route -> route.relays(loop)).forEach(relay -> {
            kept.add(relay.status(now));
            if (kept.size() > most) {
                kept.remove();
            }
        });
        return kept.stream().sorted(SessionStatus.NOISIEST_FIRST).toList();
    }

    private void forEachConnection(Consumer<ClientConnection> action) {
        table.routes().forEach(route -> route.forEachConnection(action));
    }
}
