package dev.pghush.core.transport;

import dev.pghush.core.protocol.ProtocolException;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.haproxy.HAProxyMessage;
import io.netty.handler.codec.haproxy.HAProxyMessageDecoder;
import io.netty.util.NetUtil;
import java.net.InetAddress;

/** Takes the client's address from the PROXY header with which a load balancer must start each connection. */
final class ProxyHeader extends ChannelInboundHandlerAdapter {
    private final ClientConnection connection;
    private boolean decoding;

    ProxyHeader(ClientConnection connection) {
        this.connection = connection;
    }

    @Override
    public void channelRead(ChannelHandlerContext ctx, Object message) {
        if (message instanceof HAProxyMessage header) {
            String source = header.sourceAddress();
            header.release();
            InetAddress client = source == null ? null : NetUtil.createInetAddressFromIpAddressString(source);
            // A header without an address is the load balancer's own health check.
            if (client != null) {
                connection.forwardedFor(client);
            }
            ctx.pipeline().remove(this);
            return;
        }
        ByteBuf bytes = (ByteBuf) message;
        // Netty's decoder would wait for ever on a packet that is shorter than a header.
        if (decoding || !mayStartWith(bytes.getByte(bytes.readerIndex()))) {
            bytes.release();
            throw new ProtocolException("it is in listen.proxy-protocol-from but sent no PROXY header");
        }
        decoding = true;
        ctx.pipeline().addFirst(new HAProxyMessageDecoder()).fireChannelRead(bytes);
    }

    /** Whether a header of version 1 or 2 can start with this byte. No start-up packet can. */
    static boolean mayStartWith(byte first) {
        return first == 'P' || first == '\r';
    }
}
