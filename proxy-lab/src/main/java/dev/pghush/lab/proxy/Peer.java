package dev.pghush.lab.proxy;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;

/** Another proxy, running. */
public record Peer(int port, Child process, Scratch scratch) implements AutoCloseable {
    /** Starts PgBouncer in session mode, with more lines for its {@code [pgbouncer]} section. */
    public static Peer pgbouncer(int upstreamPort, String settings) throws IOException {
        Scratch scratch = new Scratch();
        int port = Machine.freePort();
        Path file = scratch.write("pgbouncer.ini", """
                [databases]
                * = host=127.0.0.1 port=%d
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_type = trust
                auth_file = %s
                pool_mode = session
                max_client_conn = 300
                default_pool_size = 100
                ignore_startup_parameters = extra_float_digits
                server_tls_sslmode = disable
                log_connections = 0
                log_disconnections = 0
                %s
                """.formatted(
                        upstreamPort, port, scratch.write("users", "\"postgres\" \"\"\n"), settings));
        return new Peer(
                port,
                new Child(Machine.unprivileged(Machine.require("pgbouncer"), file.toString()), Map.of())
                        .awaitPort(port),
                scratch);
    }

    /** Starts HAProxy in TCP mode, with the lines that name its servers. */
    public static Peer haproxy(String servers) throws IOException {
        Scratch scratch = new Scratch();
        int port = Machine.freePort();
        Path file = scratch.write("haproxy.cfg", """
                global
                  maxconn 400
                listen postgres
                  mode tcp
                  bind 127.0.0.1:%d
                  timeout connect 5s
                  timeout client 1h
                  timeout server 1h
                %s
                """.formatted(port, servers));
        return new Peer(
                port, new Child(Machine.require("haproxy"), "-db", "-f", file.toString()).awaitPort(port), scratch);
    }

    @Override
    public void close() {
        process.close();
        scratch.close();
    }
}
