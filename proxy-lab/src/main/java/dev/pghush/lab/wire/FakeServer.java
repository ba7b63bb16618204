package dev.pghush.lab.wire;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;

/** A scripted server, for what a real one cannot be made to do. */
public final class FakeServer implements AutoCloseable {
    /** Serves one connection. The connection stays open until the script closes it, or the server is closed. */
    public interface Script {
        /** Runs on a thread of its own. */
        void serve(Wire client) throws IOException, InterruptedException;
    }

    private final ServerSocket listener;
    private final Set<Socket> open = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads =
            Executors.newCachedThreadPool(new DefaultThreadFactory("fake-server", true));

    /** Listens on a free port of 127.0.0.1. */
    public FakeServer(Script script) throws IOException {
        this(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), script);
    }

    /** Listens on an address. */
    public FakeServer(InetSocketAddress address, Script script) throws IOException {
        listener = new ServerSocket(address.getPort(), 4096, address.getAddress());
        threads.execute(() -> accept(script));
    }

    /** The port. */
    public int port() {
        return listener.getLocalPort();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        for (Socket socket : open) {
            socket.close();
        }
        threads.shutdownNow();
    }

    private void accept(Script script) {
        try {
            while (true) {
                Socket socket = listener.accept();
                open.add(socket);
                threads.execute(() -> serve(script, socket));
            }
        } catch (IOException | RejectedExecutionException closed) {
            // The server was closed.
        }
    }

    private void serve(Script script, Socket socket) {
        try {
            script.serve(new Wire(socket));
        } catch (IOException | InterruptedException gone) {
            org.apache.commons.io.IOUtils.closeQuietly(socket);
        }
        if (socket.isClosed()) {
            open.remove(socket);
        }
    }
}
