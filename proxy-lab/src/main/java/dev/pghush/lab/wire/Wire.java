package dev.pghush.lab.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;

/** One end of a connection. Texts stand for bytes, one char for each. */
public final class Wire implements AutoCloseable {
    /** An SSLRequest. */
    public static final String SSL_REQUEST = Frame.int32(8) + Frame.int32(80877103);

    private final Socket socket;

    /** The socket beneath TLS, or else the same one. */
    private final Socket tcp;

    private final DataInputStream in;
    private String cancelKey = "";

    /** Wraps a socket. A read fails after a minute of silence. */
    public Wire(Socket socket) throws IOException {
        this(socket, socket);
    }

    private Wire(Socket socket, Socket tcp) throws IOException {
        this.socket = socket;
        this.tcp = tcp;
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(60_000);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    }

    /** Connects to a loopback port. */
    public static Wire connect(int port) throws IOException {
        return new Wire(new Socket(InetAddress.getLoopbackAddress(), port));
    }

    /** Connects to a loopback port with so small a window that a slow reader soon holds up its sender. */
    public static Wire connectNarrow(int port) throws IOException {
        Socket socket = new Socket();
        socket.setReceiveBufferSize(16 * 1024);
        socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
        return new Wire(socket);
    }

    /** Asks for TLS and shakes hands, with any certificate. */
    public Wire secure() throws IOException {
        if (!send(SSL_REQUEST).bytes(1).equals("S")) {
            throw new IOException("TLS was refused");
        }
        return shakeHands(true);
    }

    /** Shakes hands, with any certificate. {@code owning} says whether ending TLS ends the socket beneath it too. */
    public Wire shakeHands(boolean owning) throws IOException {
        SSLSocket secured = (SSLSocket) Trusting.SOCKETS.createSocket(socket, "localhost", socket.getPort(), owning);
        secured.startHandshake();
        return new Wire(secured, socket);
    }

    /** Connects and logs in without a password, as postgres unless the parameters, keys and values in turn, say otherwise. */
    public static Wire login(int port, String... parameters) throws IOException {
        return connect(port).send(startup(0, parameters)).ready();
    }

    /** A start-up packet for protocol 3 in a minor version. */
    public static String startup(int minor, String... parameters) {
        String body = Stream.concat(Stream.of("user", "postgres", "database", "postgres"), Stream.of(parameters))
                .collect(joining("\0", "", "\0\0"));
        return Frame.int32(8 + body.length()) + Frame.int32(3 << 16 | minor) + body;
    }

    /** Sends bytes in one write. */
    public Wire send(String bytes) throws IOException {
        socket.getOutputStream().write(bytes.getBytes(ISO_8859_1));
        return this;
    }

    /** Sends frames in one write. */
    public Wire send(Frame... frames) throws IOException {
        return send(Stream.of(frames).map(Frame::wire).collect(joining()));
    }

    /** Reads so many bytes, or fewer at the end of the stream. */
    public String bytes(int count) throws IOException {
        return new String(in.readNBytes(count), ISO_8859_1);
    }

    /** Reads a packet that has no type byte, without its length. */
    public String packet() throws IOException {
        return bytes(in.readInt() - 4);
    }

    /** Reads a frame. */
    public Frame read() throws IOException {
        Frame frame = new Frame((char) in.readUnsignedByte(), packet());
        cancelKey = frame.type() == 'K' ? frame.body() : cancelKey;
        return frame;
    }

    /** Reads frames up to ReadyForQuery, or to the end of the stream. */
    public List<Frame> answer() throws IOException {
        List<Frame> frames = new ArrayList<>();
        try {
            do {
                frames.add(read());
            } while (frames.get(frames.size() - 1).type() != 'Z');
            return frames;
        } catch (EOFException closed) {
            return frames;
        }
    }

    /** Reads an answer that must end in ReadyForQuery. */
    public Wire ready() throws IOException {
        List<Frame> frames = answer();
        if (frames.isEmpty() || frames.get(frames.size() - 1).type() != 'Z') {
            close();
            throw new IOException("the connection was closed after " + frames);
        }
        return this;
    }

    /** Runs a simple query. */
    public List<Frame> query(String sql) throws IOException {
        return send(Frame.query(sql)).answer();
    }

    /** Reads up to ReadyForQuery without keeping anything, and returns the wire bytes of the frames of one type. */
    public long weigh(char wanted) throws IOException {
        return weigh(type -> type == wanted);
    }

    /** The same for any types. */
    public long weigh(IntPredicate wanted) throws IOException {
        long bytes = 0;
        for (int type = 0; type != 'Z'; ) {
            type = in.readUnsignedByte();
            int length = in.readInt();
            in.skipNBytes(length - 4);
            bytes += wanted.test(type) ? length + 1 : 0;
        }
        return bytes;
    }

    /** The CancelRequest for this session. */
    public String cancelRequest() {
        return Frame.int32(8 + cancelKey.length()) + Frame.int32(80877102) + cancelKey;
    }

    /** Closes with a reset, as a killed client does. */
    public void reset() throws IOException {
        tcp.setSoLinger(true, 0);
        tcp.close();
    }

    /** The socket beneath TLS. Closing it says no goodbye, as when a process exits. */
    public Socket tcp() {
        return tcp;
    }

    /** The socket. */
    public Socket socket() {
        return socket;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    /** It is made at the first use, which takes a moment. */
    private static final class Trusting {
        static final SSLSocketFactory SOCKETS = sockets();

        private static SSLSocketFactory sockets() {
            try {
                SSLContext context = SSLContext.getInstance("TLS");
                context.init(null, InsecureTrustManagerFactory.INSTANCE.getTrustManagers(), null);
                return context.getSocketFactory();
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
