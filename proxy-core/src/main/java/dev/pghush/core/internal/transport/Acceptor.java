package dev.pghush.core.internal.transport;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.internal.socket.Binding;
import dev.pghush.core.internal.socket.Causes;
import dev.pghush.core.internal.socket.IoLoop;
import dev.pghush.core.internal.socket.Listener;
import dev.pghush.core.internal.socket.Socket;
import dev.pghush.core.transport.Address;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.Promise;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A listening address, and the route that it leads to now. It outlives the versions of its route, so that no connection
 * is refused while a route changes.
 */
final class Acceptor {
    private static final Logger LOG = LoggerFactory.getLogger(Acceptor.class);

    /** More than this in one turn would keep the loop's sessions waiting. */
    private static final int ACCEPTS_IN_TURN = 4;

    private final IoLoop loop;
    private final Address wanted;
    private final boolean shared;

    /** The versions that it has led to and that still have connections, and the present one. */
    private final List<Route> routes = new CopyOnWriteArrayList<>();

    private volatile @Nullable Route present;
    private volatile Address address;
    private @Nullable Listener listener;

    /** Which file its Unix socket is. A successor may have put its own at the same path. */
    private @Nullable Object socketFile;

    Acceptor(IoLoop loop, Address wanted, boolean shared) {
        this.loop = loop;
        this.wanted = this.address = wanted;
        this.shared = shared;
    }

    /** Where it listens, with the port that was chosen if the settings left that open. */
    Address address() {
        return address;
    }

    List<Route> routes() {
        return routes;
    }

    Route route() {
        return requireNonNull(present);
    }

    /** Whether a route with these settings listens here. */
    boolean suits(Route.Settings settings) {
        Address asked = settings.listen();
        return (asked instanceof Address.Tcp tcp && tcp.port() == 0)
                ? asked.equals(wanted)
                        && settings.name().equals(route().settings().name())
                : asked.equals(address);
    }

    /** Whether it has the port of another address, as 127.0.0.1:6432 has that of 0.0.0.0:6432. */
    boolean holdsPortOf(Address other) {
        return listener != null
                && address instanceof Address.Tcp own
                && other instanceof Address.Tcp tcp
                && own.port() == tcp.port();
    }

    /**
     * Takes the address, unless it has it. Connections wait until {@link #leadTo}.
     *
     * @throws IOException with a sentence that gives the cause
     */
    void bind() throws IOException {
        if (listener != null) {
            return;
        }
        Listener bound = Binding.bind(address, shared, local -> loop.network().listen(local, shared));
        listener = bound;
        if (address instanceof Address.Tcp tcp) {
            address = new Address.Tcp(tcp.host(), bound.port());
        }
        socketFile = fileAtPath();
    }

    /** Leads new connections to a route. Once this returns, the one before gets no more. */
    void leadTo(Route route) {
        Listener bound = requireNonNull(listener);
        onLoop(() -> {
            if (!route.equals(present)) {
                routes.add(route);
                present = route;
            }
            bound.watch(loop.executor(), events -> accept(bound, ACCEPTS_IN_TURN));
            bound.want(true, false);
        });
    }

    /** Forgets the versions that have no connection left. It closes once a removed route's last session has ended. */
    void tidy() {
        if (route().removed() && routes.stream().allMatch(route -> route.sessions.get() == 0)) {
            unbind();
        }
        regainSocketFile();
        routes.removeIf(route -> !route.equals(present) && route.connections.get() == 0);
    }

    /** Whether nothing is left of it. */
    boolean over() {
        return listener == null
                && routes.size() == 1
                && route().removed()
                && route().connections.get() == 0;
    }

    /** Leaves new connections to the process that shares its port. */
    void turnAway() {
        try {
            if (listener != null) {
                listener.turnAway();
            }
        } catch (IOException e) {
            LOG.warn("A connection to {} may be reset in this handover: {}", address, Causes.describe(e));
        }
    }

    /** Takes the connections that wait, and gives the address up. */
    void unbind() {
        Listener bound = listener;
        listener = null;
        if (bound == null) {
            return;
        }
        deleteSocketFile();
        retire(bound);
    }

    /** A successor that took the path of its Unix socket may have failed or been stopped. This process then serves it again. */
    private void regainSocketFile() {
        Listener old = listener;
        if (old == null || !(address instanceof Address.Unix unix) || Objects.equals(socketFile, fileAtPath())) {
            return;
        }
        try {
            if (!Binding.served(unix.path())) {
                listener = null;
                bind();
                leadTo(route());
                retire(old);
                LOG.info("Nobody served {} any more, so this process has taken it again.", address);
            }
        } catch (IOException e) {
            listener = old;
            LOG.warn("Clients cannot reach this process: {}", e.getMessage());
        }
    }

    private void retire(Listener bound) {
        Promise<Boolean> freed = loop.executor().newPromise();
        onLoop(() -> {
            accept(bound, routes.isEmpty() ? 0 : NetUtil.SOMAXCONN);
            bound.close();
            // The JDK frees the port in the loop's next round. Only the loop itself can be sure to schedule for that.
            loop.after(0, () -> {}).addListener(ran -> freed.setSuccess(true));
        });
        freed.awaitUninterruptibly(1, SECONDS);
    }

    /** Gives the address up at once. A loop that is stuck does not hold this up. */
    void close() {
        Listener bound = listener;
        listener = null;
        if (bound != null) {
            loop.executor().submit(bound::close).awaitUninterruptibly(1, SECONDS);
            deleteSocketFile();
        }
    }

    private void deleteSocketFile() {
        if (address instanceof Address.Unix unix && Objects.equals(socketFile, fileAtPath())) {
            unix.path().toFile().delete();
        }
    }

    private @Nullable Object fileAtPath() {
        try {
            return address instanceof Address.Unix unix
                    ? Files.readAttributes(unix.path(), BasicFileAttributes.class)
                            .fileKey()
                    : null;
        } catch (IOException gone) {
            return null;
        }
    }

    private void onLoop(Runnable task) {
        loop.executor().submit(task).syncUninterruptibly();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A closed listener ignores what it is told to want.
    private void accept(Listener from, int most) {
        try {
            for (int i = 0; i < most; i++) {
                Socket socket = from.accept();
                if (socket == null) {
                    return;
                }
                route().serve(socket);
            }
        } catch (IOException e) {
            // For want of descriptors, say. The connection goes on waiting, so trying again at once would spin.
            LOG.error("Cannot accept connections for the moment: {} (on {})", Causes.describe(e), address);
            from.want(false, false);
            loop.after(SECONDS.toNanos(1), () -> from.want(true, false));
        }
    }
}
