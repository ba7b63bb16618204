package dev.pghush.server.admin;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.core.transport.Address;
import dev.pghush.core.transport.Transport;
import dev.pghush.rules.attribution.Tail;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.unix.UnixChannelOption;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves one request on each connection, on a thread of its own that makes no report and so is never long in answering. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the channel.
public final class AdminServer implements AutoCloseable {
    /** The most sockets that it has open, tails included. */
    public static final int MAX_SOCKETS = 64;

    private static final Logger LOG = LoggerFactory.getLogger(AdminServer.class);
    private static final String SCRAPE_HEADER = "X-Prometheus-Scrape-Timeout-Seconds";
    private static final int MAX_TAILS = 16;
    private static final int REQUEST_SECONDS = 10;

    /** Left alone, the kernel keeps megabytes for a reader that has stalled, and they count as the pod's memory. */
    private static final int SOCKET_BYTES = 64 * 1024;

    private final Access access;
    private final Tail tail;
    private final Endpoints endpoints;
    private final Transport transport;
    private final EventLoopGroup group;
    private volatile Channel listener;

    // Only the server's thread touches these.
    private final Set<Channel> requests = new LinkedHashSet<>();
    private final Set<Channel> tails = new HashSet<>();

    /** The memory that each unfinished reply holds, oldest first. */
    private final Map<Channel, Long> replies = new LinkedHashMap<>();

    /**
     * Starts to listen.
     *
     * @param sharedPort whether another process may listen on the same address, to take it over
     * @throws IOException with a sentence that says why the address cannot be had
     */
    public AdminServer(
            LocalReplica local, Metrics metrics, Tail tail, Access access, Transport transport, boolean sharedPort)
            throws IOException {
        this.access = access;
        this.tail = tail;
        this.transport = transport;
        group = transport.group(1, "pghush-admin");
        endpoints = new Endpoints(metrics, local, access);
        try {
            listener = listen(access.address(), sharedPort);
        } catch (IOException e) {
            group.shutdownGracefully(0, 0, SECONDS);
            throw e;
        }
    }

    /** Where it listens. */
    public Address.Tcp address() {
        return new Address.Tcp(access.address().host(), ((InetSocketAddress) listener.localAddress()).getPort());
    }

    /** Leaves its address to the process that shares it, and answers on a free loopback port, which it returns. */
    public Address.Tcp stepAside() throws IOException {
        listener.close().awaitUninterruptibly();
        listener = listen(new Address.Tcp("127.0.0.1", 0), false);
        return new Address.Tcp("127.0.0.1", address().port());
    }

    @Override
    public void close() {
        group.shutdownGracefully(0, 1, SECONDS).awaitUninterruptibly(2, SECONDS);
    }

    private Channel listen(Address.Tcp address, boolean shared) throws IOException {
        ServerBootstrap bootstrap = new ServerBootstrap().group(group).childHandler(new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                accept(channel);
            }
        });
        if (shared) {
            bootstrap.option(
                    transport == Transport.NIO
                            ? NioChannelOption.of(StandardSocketOptions.SO_REUSEPORT)
                            : UnixChannelOption.SO_REUSEPORT,
                    true);
        }
        return transport.listen(bootstrap, address);
    }

    private void accept(Channel channel) {
        // The oldest request gives way, so that stalled ones cannot keep out a probe.
        if (requests.size() >= MAX_SOCKETS - MAX_TAILS) {
            requests.iterator().next().close();
        }
        requests.add(channel);
        channel.config().setOption(ChannelOption.SO_SNDBUF, SOCKET_BYTES);
        Future<?> deadline = channel.eventLoop()
                .schedule(() -> requests.contains(channel) ? channel.close() : null, REQUEST_SECONDS, SECONDS);
        channel.closeFuture().addListener(closed -> {
            deadline.cancel(false);
            requests.remove(channel);
            tails.remove(channel);
            replies.remove(channel);
        });
        channel.pipeline().addLast(new HttpServerCodec(), new Exchange());
        BalancerHeader.install(channel, access.loadBalancers());
    }

    /** The oldest replies give way until a new one fits, so that stalled readers cannot keep out a scrape. */
    private void hold(Channel channel, long bytes) {
        long held = bytes + replies.values().stream().mapToLong(each -> each).sum();
        for (Channel oldest : List.copyOf(replies.keySet())) {
            if (held > HeapShares.REPLIES) {
                held -= replies.getOrDefault(oldest, 0L);
                oldest.close();
            }
        }
        replies.put(channel, bytes);
    }

    private final class Exchange extends SimpleChannelInboundHandler<HttpObject> {
        private boolean answered;
        private boolean sending;

        @Override
        protected void channelRead0(ChannelHandlerContext ctx, HttpObject message) throws IOException {
            if (answered || !(message instanceof HttpRequest request)) {
                return;
            }
            answered = true;
            QueryStringDecoder uri = new QueryStringDecoder(request.uri());
            Parameters asked = new Parameters(uri);
            Optional<Reply> refusal = refusal(ctx.channel(), request, uri);
            if (refusal.isPresent()) {
                send(ctx, refusal.get());
            } else if (asked.text("asker")
                    .filter(endpoints.replicas.local.id()::equals)
                    .isPresent()) {
                // The peers of a replica usually include itself.
                send(ctx, Reply.nothing());
            } else if (uri.path().equals("/api/tail")) {
                TailStream.start(ctx.channel(), tail, endpoints.replicas, asked);
                requests.remove(ctx.channel());
                // A reader that has gone already must not keep one of the places.
                if (ctx.channel().isActive()) {
                    tails.add(ctx.channel());
                }
            } else {
                endpoints
                        .reply(asked, scraper(ctx, request), ctx.channel()::isActive)
                        .exceptionally(Exchange::failure)
                        .thenAccept(reply -> send(ctx, reply));
            }
        }

        private static @Nullable String scraper(ChannelHandlerContext ctx, HttpRequest request) {
            return request.headers().contains(SCRAPE_HEADER)
                            && ctx.channel().remoteAddress() instanceof InetSocketAddress peer
                    ? peer.getHostString()
                    : null;
        }

        private static Reply failure(Throwable cause) {
            if (cause instanceof Parameters.Bad) {
                return Reply.text(HttpResponseStatus.BAD_REQUEST, String.valueOf(cause.getMessage()));
            } else if (cause.getCause() instanceof TimeoutException) {
                return Reply.text(HttpResponseStatus.SERVICE_UNAVAILABLE, "An event loop does not answer.");
            }
            LOG.error("An admin request failed.", cause);
            return Reply.text(HttpResponseStatus.INTERNAL_SERVER_ERROR, "Internal error; see the proxy's log.");
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext ctx, Throwable cause) {
            // A second reply would be mixed into one that is being sent.
            if (cause instanceof IOException || sending || tails.contains(ctx.channel())) {
                ctx.close();
            } else {
                send(ctx, failure(cause));
            }
        }

        private Optional<Reply> refusal(Channel channel, HttpRequest request, QueryStringDecoder uri) {
            Throwable fault = request.decoderResult().cause();
            if (fault instanceof TooLongHttpLineException) {
                return Optional.of(
                        Reply.text(HttpResponseStatus.REQUEST_URI_TOO_LONG, "The request line is over 4 KiB."));
            } else if (fault instanceof TooLongHttpHeaderException) {
                return Optional.of(
                        Reply.text(HttpResponseStatus.REQUEST_HEADER_FIELDS_TOO_LARGE, "The headers are over 8 KiB."));
            } else if (fault != null || !decodes(uri)) {
                return Optional.of(
                        Reply.text(HttpResponseStatus.BAD_REQUEST, "This is not a well-formed HTTP request."));
            } else if (!request.method().equals(HttpMethod.GET)
                    && !request.method().equals(HttpMethod.HEAD)) {
                return Optional.of(Reply.text(HttpResponseStatus.METHOD_NOT_ALLOWED, "Only GET and HEAD are served."));
            } else if (HttpUtil.getContentLength(request, 0L) > 0 || HttpUtil.isTransferEncodingChunked(request)) {
                return Optional.of(
                        Reply.text(HttpResponseStatus.REQUEST_ENTITY_TOO_LARGE, "A request may have no body."));
            } else if (!uri.path().startsWith("/api/")) {
                return Optional.empty();
            }
            Access.Caller caller = Access.Caller.of(channel, request);
            Optional<Reply> denied = access.refusal(caller);
            if (denied.isEmpty()) {
                channel.pipeline().addFirst(new AccessGuard(access, caller));
            }
            return denied.or(() -> uri.path().equals("/api/tail") && tails.size() >= MAX_TAILS
                    ? Optional.of(Reply.text(
                            HttpResponseStatus.SERVICE_UNAVAILABLE,
                            "There are already " + MAX_TAILS + " tails, which is the limit."))
                    : Optional.empty());
        }

        private static boolean decodes(QueryStringDecoder uri) {
            try {
                return uri.path().startsWith("/") && uri.parameters() != null;
            } catch (IllegalArgumentException badEscape) {
                return false;
            }
        }

        private void send(ChannelHandlerContext ctx, Reply reply) {
            if (!ctx.executor().inEventLoop()) {
                // Most replies are made on other threads.
                ctx.executor().execute(() -> send(ctx, reply));
            } else if (ctx.channel().isActive()) {
                sending = true;
                // The socket takes a short reply at once, so a probe never costs another reader its answer.
                if (reply.body().length() > ReplyWriter.SLICE_BYTES) {
                    hold(ctx.channel(), reply.body().heldBytes() + 2 * ReplyWriter.SLICE_BYTES);
                }
                ReplyWriter.start(ctx.channel(), reply);
            }
        }
    }
}
