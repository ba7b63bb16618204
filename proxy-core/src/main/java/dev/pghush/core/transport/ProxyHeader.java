package dev.pghush.core.transport;

import dev.pghush.core.protocol.ProtocolException;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import java.util.List;

/** Takes the client's address from the PROXY header with which a load balancer must start each connection. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing is left to do if a close fails.
final class ProxyHeader extends ByteToMessageDecoder {
    private final ClientConnection connection;

    ProxyHeader(ClientConnection connection) {
        this.connection = connection;
    }

    @Override
    protected void decode(ChannelHandlerContext ctx, ByteBuf in, List<Object> out) {
        if (!mayStartWith(in.getByte(in.readerIndex()))) {
            in.skipBytes(in.readableBytes());
            throw new ProtocolException("it is in listen.proxy-protocol-from but sent no PROXY header");
        }
        try {
            var header = dev.pghush.core.internal.ProxyHeader.read(in);
            if (header == null) {
                return;
            }
            // A header without an address is the load balancer's own health check.
            if (header.client() != null) {
                connection.forwardedFor(header.client());
            }
        } catch (ProtocolException malformed) {
            in.skipBytes(in.readableBytes());
            connection.failed(malformed, "client");
            ctx.close();
            return;
        }
        ctx.pipeline().remove(this);
    }

    /** Whether a header of version 1 or 2 can start with this byte. No start-up packet can. */
    static boolean mayStartWith(byte first) {
        return dev.pghush.core.internal.ProxyHeader.mayStartWith(first);
    }
}
