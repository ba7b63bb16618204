package dev.pghush.lab.bench;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.proxy.Peer;
import dev.pghush.lab.proxy.ProxyProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** A way to the database, and how to start it. */
record Route(String name, Callable<Running> start) {
    /** A route that is up. {@code process} is null for the direct one. */
    record Running(int port, @Nullable Child process, Runnable stop) implements AutoCloseable {
        long cpuNanos() throws IOException {
            return process == null ? 0 : process.cpuNanos();
        }

        @Override
        public void close() {
            stop.run();
        }
    }

    static Route direct(int port) {
        return new Route("direct", () -> new Running(port, null, () -> {}));
    }

    static Route peer(String name, Callable<Peer> start) {
        return new Route(name, () -> {
            Peer peer = start.call();
            return new Running(peer.port(), peer.process(), peer::close);
        });
    }

    static Route pghush(String name, Path checkout, int upstreamPort, String settings) {
        return launched(name, ProxyProcess.launcher(checkout), upstreamPort, settings);
    }

    static Route launched(String name, Path launcher, int upstreamPort, String settings) {
        return new Route(name, () -> {
            ProxyProcess proxy = new ProxyProcess(launcher, upstreamPort, settings, "");
            return new Running(proxy.port(), proxy.process(), proxy::close);
        });
    }
}
