package dev.pghush.core.transport;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.nio.file.Path;

/** Where to listen or connect. */
public sealed interface Address {
    /** A host name or IP address, and a port. */
    record Tcp(String host, int port) implements Address {
        @Override
        public boolean local() {
            InetAddress literal = NetUtil.createInetAddressFromIpAddressString(host);
            return literal != null ? literal.isLoopbackAddress() : host.equalsIgnoreCase("localhost");
        }

        @Override
        public String toString() {
            return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
        }
    }

    /** A Unix socket. */
    record Unix(Path path) implements Address {
        @Override
        public boolean local() {
            return true;
        }

        @Override
        public String toString() {
            return "unix:" + path;
        }
    }

    /** Whether traffic on this address stays on the machine. */
    boolean local();
}
