package dev.pghush.core.transport;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.policy.SessionView;
import dev.pghush.core.session.SessionContext;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running proxy: one listener, one upstream, and a policy for the notices between them. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing is left to do about a close that fails.
public final class ProxyServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ProxyServer.class);

    private final ProxySettings settings;
    private final EventLoopGroup group;
    private final Admission admission;
    private final Upstream upstream;
    private final Map<EventExecutor, Loop> loops = new HashMap<>();
    private final ChannelGroup clients = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE);
    private final Channel listener;

    /**
     * Starts to listen.
     *
     * @param connectNanos is told, on an event loop, how long each connection to the upstream took
     * @throws IOException with a sentence that says why the address cannot be had
     */
    public ProxyServer(ProxySettings settings, NoticePolicy policy, Books books, LongConsumer connectNanos)
            throws IOException {
        this.settings = settings;
        admission = new Admission(settings.connections(), settings.descriptors());
        upstream = new Upstream(settings, connectNanos);
        group = settings.transport().group(settings.threads(), "pghush-relay");
        LabelSets labelSets = new LabelSets(settings.labelSets());
        for (EventExecutor executor : group) {
            Callable<Loop> onItsThread = () -> new Loop(
                    settings,
                    upstream,
                    books.ledger(),
                    new SessionContext(
                            ByteBufAllocator.DEFAULT, policy, books.ledger(), labelSets, settings.inspectBytes()));
            loops.put(
                    executor, executor.submit(onItsThread).syncUninterruptibly().getNow());
        }
        try {
            listener = settings.transport()
                    .listen(new ServerBootstrap().group(group).childHandler(new Acceptor()), settings.listen());
        } catch (IOException e) {
            group.shutdownGracefully(0, 0, SECONDS);
            upstream.close();
            throw e;
        }
        listener.eventLoop().execute(() -> listener.pipeline().addLast(new AcceptFailures()));
    }

    /** Where it listens, with the port that was chosen if the settings left that open. */
    public Address address() {
        return settings.listen() instanceof Address.Tcp tcp
                ? new Address.Tcp(tcp.host(), ((InetSocketAddress) listener.localAddress()).getPort())
                : settings.listen();
    }

    /** How many sessions are open. */
    public int sessions() {
        return admission.sessions();
    }

    /** Whose the authenticated sessions are. */
    public List<SessionIdentity> identities() {
        return clients.stream()
                .map(client -> client.attr(Relay.SESSION).get())
                .filter(session -> session != null && session.authenticated())
                .map(SessionView::identity)
                .toList();
    }

    /** How many sessions there may be: the configured limit, or fewer for want of file descriptors. */
    public int sessionLimit() {
        return admission.limit();
    }

    /** Completes when every event loop has run a task, which a stuck one never does. */
    public CompletableFuture<Void> ping() {
        return CompletableFuture.allOf(loops.keySet().stream()
                .map(executor -> CompletableFuture.runAsync(() -> {}, executor))
                .toArray(CompletableFuture<?>[]::new));
    }

    /**
     * Refuses new sessions and closes each open one as soon as it is outside a transaction, or else at the timeout.
     * Cancel requests still pass.
     *
     * @return how many sessions had to be cut
     */
    public int drain(Duration timeout) throws InterruptedException {
        admission.drain();
        announce(Relay.Shutdown.WHEN_AT_REST);
        if (admission.awaitNoSessions(timeout)) {
            return 0;
        }
        int cut = sessions();
        announce(Relay.Shutdown.NOW);
        admission.awaitNoSessions(Duration.ofMillis(500));
        return cut;
    }

    /** Closes every socket at once. */
    @Override
    public void close() {
        listener.close().awaitUninterruptibly(1, SECONDS);
        clients.close().awaitUninterruptibly(1, SECONDS);
        group.shutdownGracefully(0, 1, SECONDS).awaitUninterruptibly(2, SECONDS);
        upstream.close();
        if (settings.listen() instanceof Address.Unix unix) {
            unix.path().toFile().delete();
        }
    }

    private void announce(Relay.Shutdown shutdown) {
        clients.forEach(client -> client.pipeline().fireUserEventTriggered(shutdown));
    }

    private final class Acceptor extends ChannelInitializer<Channel> {
        @Override
        protected void initChannel(Channel channel) {
            Loop loop = requireNonNull(loops.get(channel.eventLoop()));
            clients.add(channel);
            Sockets.configure(channel, settings.transport());
            channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
            ClientConnection connection =
                    new ClientConnection(channel, admission, loop.ledger(), settings.handshakeTimeout());
            if (settings.loadBalancers().test(connection.address())) {
                channel.pipeline().addLast(new ProxyHeader(connection));
            }
            channel.pipeline().addLast(new ClientHandshake(connection, loop));
        }
    }

    /** Netty has already paused accepting for a second, so that a lack of descriptors does not make it spin. */
    private static final class AcceptFailures extends ChannelInboundHandlerAdapter {
        @Override
        public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
            LOG.error("Cannot accept connections for the moment: {}", Causes.describe(cause));
        }
    }
}
