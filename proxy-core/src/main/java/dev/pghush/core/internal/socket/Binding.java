package dev.pghush.core.internal.socket;

import dev.pghush.core.transport.Address;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;

/** What is done around binding an address, whatever kind of listener gets it. */
public final class Binding {
    /** Makes a listener. */
    public interface Binder<T> {
        T bind(SocketAddress address) throws IOException;
    }

    private Binding() {}

    /**
     * Binds a listener.
     *
     * @param shared whether to take a Unix socket's path from a process that still serves it
     * @throws IOException with a sentence that gives the cause
     */
    public static <T> T bind(Address address, boolean shared, Binder<T> binder) throws IOException {
        try {
            if (address instanceof Address.Tcp tcp) {
                return binder.bind(new InetSocketAddress(InetAddress.getByName(tcp.host()), tcp.port()));
            }
            Path path = ((Address.Unix) address).path();
            // Renaming is one step, so a client finds either the old socket or the new one.
            Path bound = shared && isSocket(path)
                    ? path.resolveSibling("." + ProcessHandle.current().pid())
                    : path;
            removeStale(bound);
            T listener = binder.bind(UnixDomainSocketAddress.of(bound));
            // As with PostgreSQL's own socket, the directory decides who may connect.
            Files.setPosixFilePermissions(bound, PosixFilePermissions.fromString("rwxrwxrwx"));
            Files.move(bound, path, StandardCopyOption.ATOMIC_MOVE);
            return listener;
        } catch (IOException e) {
            throw new IOException("cannot listen on " + address + ": " + Causes.describe(e), e);
        }
    }

    /** The native transports delete whatever is at the path, so first make sure that it is a socket nobody serves. */
    private static void removeStale(Path path) throws IOException {
        if (!Files.exists(path)) {
            return;
        }
        if (!isSocket(path)) {
            throw new IOException("a file that is no socket is in the way");
        }
        if (served(path)) {
            throw new IOException("Address already in use");
        }
        Files.delete(path);
    }

    /** Whether a process listens on the Unix socket at a path. */
    public static boolean served(Path path) throws IOException {
        if (!Files.exists(path)) {
            return false;
        }
        try (SocketChannel probe = SocketChannel.open(StandardProtocolFamily.UNIX)) {
            // A listener whose queue is full would make a blocking connect wait.
            probe.configureBlocking(false);
            probe.connect(UnixDomainSocketAddress.of(path));
            return true;
        } catch (ConnectException stale) {
            return false;
        }
    }

    private static boolean isSocket(Path path) throws IOException {
        return Files.exists(path)
                && Files.readAttributes(path, BasicFileAttributes.class).isOther();
    }
}
