package dev.pghush.core.internal.socket;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds out which user of this machine holds the other end of a loopback connection. Only Linux tells. */
final class SocketOwner {
    // The columns of /proc/net/tcp.
    private static final int LOCAL = 1;
    private static final int REMOTE = 2;
    private static final int UID = 7;
    private static final int INODE = 9;

    /** The kernel may leave out a line if its table changes while it is read. */
    private static final int READINGS = 3;

    private SocketOwner() {}

    /** Whether the peer belongs to this process's user, or to root, who needs no proxy to act as that user. */
    static boolean isThisUser(@Nullable SocketAddress peer, @Nullable SocketAddress own) {
        if (!(peer instanceof InetSocketAddress from && own instanceof InetSocketAddress to)) {
            return false;
        }
        try {
            Optional<String> owner = Optional.empty();
            for (int i = 0; i < READINGS && owner.isEmpty(); i++) {
                owner = owner(from, to);
            }
            String self = Files.readString(Path.of("/proc/self/status"), ISO_8859_1)
                    .replaceFirst("(?s).*\nUid:\\s+\\d+\\s+(\\d+).*", "$1");
            return owner.filter(uid -> uid.equals(self) || uid.equals("0")).isPresent();
        } catch (IOException | UncheckedIOException notLinux) {
            return false;
        }
    }

    private static Optional<String> owner(InetSocketAddress from, InetSocketAddress to) throws IOException {
        for (Path table : List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"))) {
            boolean v6 = table.endsWith("tcp6");
            String local = spelled(from, v6);
            String remote = spelled(to, v6);
            try (Stream<String> lines = Files.exists(table) ? Files.lines(table, ISO_8859_1) : Stream.empty()) {
                Optional<String> uid = lines.filter(line -> line.contains(local))
                        .map(line -> line.strip().split(" +", -1))
                        .filter(row -> row[LOCAL].equals(local) && row[REMOTE].equals(remote))
                        // A socket that its process has closed has no inode, and may be listed as root's.
                        .filter(row -> !row[INODE].equals("0"))
                        .map(row -> row[UID])
                        .findFirst();
                if (uid.isPresent()) {
                    return uid;
                }
            }
        }
        return Optional.empty();
    }

    /** The kernel prints an address as words in the machine's byte order. An IPv6 socket can hold an IPv4 address. */
    private static String spelled(InetSocketAddress end, boolean v6) {
        byte[] address = end.getAddress().getAddress();
        ByteBuffer words = v6 && address.length == Integer.BYTES
                ? ByteBuffer.allocate(16).putInt(8, 0xffff).put(12, address)
                : ByteBuffer.wrap(address);
        words.order(ByteOrder.nativeOrder());
        StringBuilder text = new StringBuilder();
        while (words.hasRemaining()) {
            text.append("%08X".formatted(words.getInt()));
        }
        return text + ":%04X".formatted(end.getPort());
    }
}
