package dev.pghush.lab.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.pghush.lab.os.Cleanup;
import dev.pghush.lab.os.Machine;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** A cluster of its own that trusts everyone on loopback, with dblink and the functions of schema.sql. */
public final class Postgres implements AutoCloseable {
    private static final String TRUST = "local all all trust\nhost all all all trust\nhost replication all all trust\n";

    private final Host host;
    private final String data;
    private final Cleanup cleanup;

    /** Makes and starts a cluster, with extra lines for postgresql.conf. */
    public Postgres(String... settings) throws IOException, SQLException {
        host = Sources.open();
        data = host.directory() + "/data";
        cleanup = new Cleanup(this::discard);
        host.run(
                host.program("initdb"),
                "--pgdata",
                data,
                "--username=postgres",
                "--auth=trust",
                "--encoding=UTF8",
                "--locale=C",
                "--no-sync");
        write("postgresql.conf", host.listen() + """
                unix_socket_directories = '%s'
                max_connections = 250
                shared_buffers = 256MB
                dynamic_shared_memory_type = mmap
                fsync = off
                wal_level = logical
                %s
                """.formatted(host.directory(), String.join("\n", settings)));
        write("pg_hba.conf", TRUST);
        start();
        try (InputStream schema = Postgres.class.getResourceAsStream("schema.sql")) {
            sql(new String(requireNonNull(schema).readAllBytes(), UTF_8));
        }
    }

    /** The loopback port. */
    public int port() {
        return host.port();
    }

    /** The folder of its Unix socket, where it runs. */
    public String socketDirectory() {
        return host.directory();
    }

    /** Runs SQL directly, and returns its first value. */
    public String sql(String sql) throws SQLException {
        return Sql.value(port(), sql);
    }

    /** Its version, such as 18.1. */
    public String version() throws SQLException {
        return sql("select split_part(current_setting('server_version'), ' ', 1)");
    }

    /** How long its log is, in bytes. */
    public long logBytes() throws SQLException {
        return Long.parseLong(sql("select size from pg_stat_file('server.log')"));
    }

    /** The bytes of a file in its data folder, from an offset on. Its log is {@code server.log}. */
    public byte[] read(String file, long offset) throws SQLException {
        try (Connection connection = Sql.connect(port());
                PreparedStatement query = connection.prepareStatement(
                        "select pg_read_binary_file(name, start, size - start) from (values (?, ?)) as v(name, start), pg_stat_file(name)")) {
            query.setString(1, file);
            query.setLong(2, offset);
            try (ResultSet result = query.executeQuery()) {
                result.next();
                return result.getBytes(1);
            }
        }
    }

    /** A connection string with which the server itself reaches a loopback port of this machine. */
    public String link(int port) {
        return host.reach(port) + " dbname=postgres user=postgres sslmode=disable";
    }

    /** One of PostgreSQL's client programs: the server's own if it has one, or else the one in PATH. */
    public String client(String name) {
        return Files.isExecutable(Path.of(host.program(name))) ? host.program(name) : Machine.require(name);
    }

    /** Restarts with TLS, and with these lines at the top of pg_hba.conf. */
    public void secure(Certificates.Pair identity, Certificates.Pair clientCa, String hba)
            throws IOException, SQLException {
        write("server.crt", identity.certificatePem());
        write("server.key", identity.keyPem());
        write("ca.crt", clientCa.certificatePem());
        write("pg_hba.conf", hba + TRUST);
        sql("alter system set ssl = on");
        sql("alter system set ssl_ca_file = 'ca.crt'");
        stop("fast");
        start();
    }

    /** Starts the server and waits until it is ready. */
    public void start() throws IOException {
        host.run(host.program("pg_ctl"), "--pgdata", data, "--log", data + "/server.log", "--wait", "start");
    }

    /** Stops the server in one of pg_ctl's modes. */
    public void stop(String mode) throws IOException {
        host.run(host.program("pg_ctl"), "--pgdata", data, "--mode", mode, "--wait", "stop");
    }

    /** Sends a signal to one of its backends. */
    public void signal(String signal, String pid) throws IOException {
        host.run("sh", "-c", "kill -" + signal + " " + pid);
    }

    /** Sends a signal to the postmaster and then to each of its children. It needs a cluster on this machine. */
    public void signalAll(String signal) throws IOException {
        String pid = Files.readAllLines(Path.of(data, "postmaster.pid")).get(0);
        String children = ProcessHandle.of(Long.parseLong(pid))
                .orElseThrow()
                .children()
                .map(child -> " " + child.pid())
                .collect(joining());
        // A child may have ended in the meantime.
        host.run("sh", "-c", "kill -" + signal + " " + pid + " && { kill -" + signal + children + "; true; }");
    }

    @Override
    public void close() {
        cleanup.close();
    }

    private void discard() throws IOException {
        try (host) {
            host.run(
                    "sh",
                    "-c",
                    "test ! -f \"$2/postmaster.pid\" || \"$1\" --pgdata \"$2\" --mode immediate stop",
                    "-",
                    host.program("pg_ctl"),
                    data);
        }
    }

    private void write(String name, String content) throws IOException {
        host.run("sh", "-c", "umask 077; printf %s \"$1\" > \"$2\"", "-", content, data + "/" + name);
    }
}
