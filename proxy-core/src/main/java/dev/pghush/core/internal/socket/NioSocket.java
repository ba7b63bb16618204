package dev.pghush.core.internal.socket;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.net.InetAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** A connection through the JDK. */
final class NioSocket extends NioHandle implements Socket {
    private final SocketChannel channel;
    private final @Nullable InetAddress peer;

    NioSocket(SocketChannel channel, @Nullable InetAddress peer) {
        super(channel);
        this.channel = channel;
        this.peer = peer;
    }

    @Override
    public void want(boolean readable, boolean writable) {
        int write = channel.isConnectionPending() ? SelectionKey.OP_CONNECT : SelectionKey.OP_WRITE;
        select((readable ? SelectionKey.OP_READ : 0) | (writable ? write : 0));
    }

    @Override
    public boolean finishConnect() throws IOException {
        return channel.finishConnect();
    }

    @Override
    public int read(ByteBuf into, int max) throws IOException {
        return into.writeBytes(channel, Math.min(max, into.writableBytes()));
    }

    @Override
    public void write(ByteBuf bytes) throws IOException {
        bytes.readBytes(channel, bytes.readableBytes());
    }

    @Override
    public void shutdownOutput() throws IOException {
        channel.shutdownOutput();
    }

    @Override
    public @Nullable InetAddress peer() {
        return peer;
    }

    @Override
    public void reset() {
        try {
            channel.setOption(StandardSocketOptions.SO_LINGER, 0);
        } catch (IOException e) {
            // A plain close is the next best.
        }
        close();
    }
}
