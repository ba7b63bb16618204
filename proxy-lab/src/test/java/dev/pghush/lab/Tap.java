package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** Stands before a port, and keeps what passes its clients' sockets. It shares no code with the proxy's counting. */
final class Tap implements AutoCloseable {
    private record Recording(ByteArrayOutputStream sent, ByteArrayOutputStream received) {}

    private final List<Recording> recordings = new CopyOnWriteArrayList<>();
    private final FakeServer listener;

    Tap(int port) throws IOException {
        listener = new FakeServer(client -> {
            Recording recording = new Recording(new ByteArrayOutputStream(), new ByteArrayOutputStream());
            recordings.add(recording);
            try (client;
                    Wire server = Wire.connect(port)) {
                new Thread(() -> copy(client.socket(), server.socket(), recording.sent)).start();
                copy(server.socket(), client.socket(), recording.received);
            }
        });
    }

    int port() {
        return listener.port();
    }

    /** All bytes that the clients have received. */
    long received() {
        return recordings.stream().mapToLong(each -> each.received.size()).sum();
    }

    /** Those of their messages of some types, after the start-up. */
    long received(String types) {
        return recordings.stream()
                .flatMap(each -> frames(each.received, 0)
                        .dropWhile(frame -> frame.type() != 'Z')
                        .skip(1))
                .filter(frame -> types.indexOf(frame.type()) >= 0)
                .mapToLong(frame -> frame.wire().length())
                .sum();
    }

    /** The bytes of their requests: all that they sent but the start-up packet and the goodbye. */
    long requested() {
        return recordings.stream()
                .flatMap(each -> frames(
                        each.sent, ByteBuffer.wrap(each.sent.toByteArray()).getInt()))
                .filter(frame -> frame.type() != 'X')
                .mapToLong(frame -> frame.wire().length())
                .sum();
    }

    int sessions() {
        return recordings.size();
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    private static Stream<Frame> frames(ByteArrayOutputStream stream, int from) {
        Stream.Builder<Frame> frames = Stream.builder();
        for (ByteBuffer bytes = ByteBuffer.wrap(stream.toByteArray()).position(from); bytes.hasRemaining(); ) {
            char type = (char) bytes.get();
            byte[] body = new byte[bytes.getInt() - Integer.BYTES];
            bytes.get(body);
            frames.add(new Frame(type, new String(body, ISO_8859_1)));
        }
        return frames.build();
    }

    private static void copy(Socket from, Socket to, OutputStream kept) {
        byte[] chunk = new byte[1 << 16];
        try {
            for (int length; (length = from.getInputStream().read(chunk)) >= 0; ) {
                kept.write(chunk, 0, length);
                to.getOutputStream().write(chunk, 0, length);
            }
            to.shutdownOutput();
        } catch (IOException closed) {
            // One side has gone, which ends the recording.
        }
    }
}
