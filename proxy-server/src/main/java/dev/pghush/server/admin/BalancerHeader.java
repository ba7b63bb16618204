package dev.pghush.server.admin;

import dev.pghush.core.internal.ProxyHeader;
import dev.pghush.core.protocol.ProtocolException;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpServerCodec;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes the PROXY header that a load balancer may send ahead of a request, as AWS's does for its health checks. It is
 * optional, since a scraper or a kubelet may have an address in the same range.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing is left to do if a close fails.
final class BalancerHeader extends ByteToMessageDecoder {
    private static final Logger LOG = LoggerFactory.getLogger(BalancerHeader.class);

    /** Marks a request that came behind a PROXY header. A client that sends it itself only loses rights. */
    private static final String FORWARDED = "pghush-forwarded";

    private BalancerHeader() {}

    /** Puts one ahead of a channel's {@link HttpServerCodec}, if its peer is a load balancer. */
    static void install(Channel channel, Predicate<InetAddress> loadBalancers) {
        if (channel.remoteAddress() instanceof InetSocketAddress peer && loadBalancers.test(peer.getAddress())) {
            channel.pipeline().addFirst(new BalancerHeader());
        }
    }

    /** Whether a load balancer passed this request on, so that it may come from anywhere. */
    static boolean forwarded(HttpRequest request) {
        return request.headers().contains(FORWARDED);
    }

    @Override
    protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) {
        try {
            if (!ProxyHeader.mayStartWith(in)) {
                ctx.pipeline().remove(this);
            } else if (ProxyHeader.read(in) != null) {
                String codec = ctx.pipeline().context(HttpServerCodec.class).name();
                ctx.pipeline().addAfter(codec, null, new MarkForwarded()).remove(this);
            }
        } catch (ProtocolException malformed) {
            LOG.warn("A load balancer was refused on the admin port: {}", malformed.getMessage());
            in.skipBytes(in.readableBytes());
            ctx.close();
        }
    }

    private static final class MarkForwarded extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext ctx, Object message) {
            if (message instanceof HttpRequest request) {
                request.headers().set(FORWARDED, "true");
            }
            ctx.fireChannelRead(message);
        }
    }
}
