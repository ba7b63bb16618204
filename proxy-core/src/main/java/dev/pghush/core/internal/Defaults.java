package dev.pghush.core.internal;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.pghush.core.tls.TlsMode;
import java.lang.management.ManagementFactory;
import java.time.Duration;

/** The defaults that the program's settings and an embedder's builder share. docs/configuration.md explains each. */
public final class Defaults {
    public static final int LISTEN_PORT = 6432;
    public static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);
    public static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(60);
    public static final int CONNECTIONS = 10_000;
    public static final int NOTICE_INSPECT = 64 * 1024;
    public static final int LABEL_SETS = 200;
    public static final int KEYS = 10_000;

    /** For what is opened later: event loops, libraries, watched files and name lookups. */
    private static final int SPARE_DESCRIPTORS = 32;

    private Defaults() {}

    /** The mode {@code auto}: what a client has encrypted never goes on in clear over a network. */
    public static TlsMode upstreamTls(boolean localUpstream, boolean listenerHasTls) {
        return localUpstream ? TlsMode.DISABLE : listenerHasTls ? TlsMode.REQUIRE : TlsMode.PREFER;
    }

    /** How many sockets this process may still open. */
    public static long descriptors() {
        return ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                ? unix.getMaxFileDescriptorCount() - unix.getOpenFileDescriptorCount() - SPARE_DESCRIPTORS
                : Integer.MAX_VALUE;
    }
}
