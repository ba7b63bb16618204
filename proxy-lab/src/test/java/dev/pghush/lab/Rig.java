package dev.pghush.lab;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import com.fasterxml.jackson.jr.ob.JSON;
import dev.pghush.core.transport.Address;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.os.Scratch;
import dev.pghush.lab.postgres.Certificates;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Admin;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.server.cli.Main;
import dev.pghush.server.config.ConfigSource;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.InForce;
import dev.pghush.server.run.Pghush;
import io.netty.buffer.ByteBufAllocator;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URISyntaxException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One real PostgreSQL with TLS for all tests, and proxies in this JVM. After each test the proxies' books must balance,
 * and after each class Netty's leak detector must have nothing to say.
 */
@Timeout(180)
abstract class Rig {
    static final String DROP_ALL = ProxyProcess.DROP_ALL;
    static final String SLEEP = "select pg_sleep(100)";

    /** The server's certificate is for localhost. */
    static final Certificates.Pair CA;

    static final Certificates.Pair SERVER;
    static final Postgres POSTGRES;

    @SuppressWarnings("JdkObsolete") // Many threads log.
    private static final StringBuffer LOG = new StringBuffer();

    static {
        try {
            prepareTheLauncher();
            CA = Certificates.issue("test-ca", null);
            SERVER = Certificates.issue("localhost", CA);
            POSTGRES = new Postgres();
            POSTGRES.sql("""
                    create role scram superuser login password 'secret';
                    create role cleartext login password 'secret';
                    create role certified login;
                    create role plain_only login;
                    create role tls_only login password 'secret';
                    create role visitor login;
                    set password_encryption = md5;
                    create role md5 login password 'secret'""");
            POSTGRES.secure(SERVER, CA, """
                    host all scram all scram-sha-256
                    host all md5 all md5
                    host all cleartext all password
                    hostssl all certified all cert
                    hostssl all plain_only all reject
                    hostnossl all tls_only all reject
                    hostssl all tls_only all scram-sha-256
                    """);
        } catch (IOException | SQLException e) {
            throw new ExceptionInInitializerError(e);
        }
        AppenderBase<ILoggingEvent> capture = new AppenderBase<>() {
            @Override
            protected void append(ILoggingEvent event) {
                LOG.append(event.getFormattedMessage()).append('\n');
            }
        };
        capture.start();
        ((ch.qos.logback.classic.Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME)).addAppender(capture);
        Awaitility.setDefaultTimeout(Duration.ofSeconds(30));
        Awaitility.setDefaultPollInterval(Duration.ofMillis(10));
    }

    /** The tests start the program hundreds of times, and its class-data archive makes that quicker. Both JVMs come here. */
    private static void prepareTheLauncher() throws IOException {
        Path launcher = ProxyProcess.launcher(Machine.checkout());
        File classes = launcher.resolveSibling("../lib/pghush.jsa").toFile();
        try (FileChannel lock =
                FileChannel.open(Machine.checkout().resolve("proxy-lab/target/prepare.lock"), CREATE, WRITE)) {
            lock.lock();
            if (!classes.exists()) {
                Child.run(launcher + "-prepare");
            }
        }
    }

    /** A proxy in this JVM. */
    record Hush(Pghush program, Path file, int upstreamPort) {
        int port() {
            return ((Address.Tcp) program.address()).port();
        }

        int port(String route) {
            return ((Address.Tcp) program.address(route)).port();
        }

        Admin admin() {
            return new Admin(program.adminAddress().port());
        }

        void reconfigure(String settings) throws IOException {
            Files.writeString(file, fileText(upstreamPort, settings));
            program.reload();
        }
    }

    /** What a command printed. */
    record Printed(int status, String out, String err) {}

    Scratch scratch;
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();
    private int logStart;

    @BeforeEach
    void begin() throws IOException {
        scratch = own(new Scratch());
        logStart = LOG.length();
    }

    @AfterEach
    void end() throws Exception {
        while (!owned.isEmpty()) {
            owned.pop().close();
        }
        assertThat(log()).doesNotContain("Unexpected error", "reached at the tail of the pipeline", "A rule failed");
    }

    @AfterAll
    static void nothingLeaked() {
        System.gc();
        IntStream.range(0, 100).forEach(i -> ByteBufAllocator.DEFAULT.buffer().release());
        assertThat(LOG.toString()).doesNotContain("LEAK:");
    }

    <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    Hush proxy(String settings) throws IOException, ConfigException {
        return proxy(POSTGRES.port(), settings);
    }

    Hush proxy(int upstreamPort, String settings) throws IOException, ConfigException {
        Path file = scratch.write(owned.size() + ".conf", fileText(upstreamPort, settings));
        Hush hush = new Hush(own(new Pghush(new ConfigSource(file, Map.of(), Map.of()))), file, upstreamPort);
        own(() -> await("the books to balance").until(hush.admin()::balanced));
        return hush;
    }

    /** It asks for two loops, where a small machine would give one, so that sessions and counts cross threads. */
    private static String fileText(int upstreamPort, String settings) {
        return ProxyProcess.file(upstreamPort, settings).replaceFirst("\\{", "{ network.threads = 2");
    }

    /** A launcher that runs this command, with its own arguments behind it. */
    Path launcher(String command) throws IOException {
        Path script = scratch.write("launcher", "#!/bin/sh\nexec " + command + " \"$@\"\n");
        return Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    /** A session through a new proxy with these rules. */
    Wire session(String... rules) throws IOException, ConfigException {
        return login(proxy("rules = [" + String.join("\n", rules) + "]").port());
    }

    Wire login(int port, String... parameters) throws IOException {
        return own(Wire.login(port, parameters));
    }

    Wire connect(int port) throws IOException {
        return own(Wire.connect(port));
    }

    /** A server that lets a client in and answers each of its messages with these bytes. */
    FakeServer answering(String bytes) throws IOException {
        return own(new FakeServer(client -> {
            client.packet();
            client.send(Frame.AUTHENTICATED, Frame.READY);
            while (client.read().type() != 'X') {
                client.send(bytes);
            }
        }));
    }

    /** Settings that give the listener a certificate. */
    String listenerTls(Certificates.Pair identity) throws IOException {
        return "listen.tls { " + identity.install(scratch, "listener") + " }\n";
    }

    /** What the proxies have logged in this test, before repeats are limited. */
    String log() {
        return LOG.substring(logStart);
    }

    /** Starts one of PostgreSQL's programs against a port. */
    Child client(String program, int port, String... arguments) throws IOException {
        return own(new Child(
                Stream.concat(Stream.of(POSTGRES.client(program)), Stream.of(arguments))
                        .toList(),
                Sql.libpq(port, false)));
    }

    /** Starts one of the scripts in {@code clients}. */
    Child script(String name, Map<String, String> environment, String... arguments)
            throws IOException, URISyntaxException {
        // Debian's drivers are installed for Debian's own Python.
        String runner = name.endsWith(".py") ? "/usr/bin/python3" : Machine.require("node");
        String path = Path.of(Rig.class.getResource("/clients/" + name).toURI()).toString();
        return own(new Child(
                Stream.concat(Stream.of(runner, path), Stream.of(arguments)).toList(), environment));
    }

    static Printed pghush(String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        return new Printed(
                Main.execute(new PrintWriter(out), new PrintWriter(err), arguments), out.toString(), err.toString());
    }

    @SuppressWarnings("unchecked")
    static List<Map<String, Object>> offenders(Hush proxy) throws IOException {
        return (List<Map<String, Object>>)
                JSON.std.mapFrom(proxy.admin().get("/api/offenders")).get("offenders");
    }

    static InForce inForce(Hush proxy) throws IOException {
        return proxy.admin()
                .get("/api/overview", Fleet.Overview.class)
                .replicas()
                .get(0)
                .inForce();
    }

    static void awaitSleepers(int count) {
        await().until(() -> POSTGRES.sql("select count(*) from pg_stat_activity where wait_event = 'PgSleep'")
                .equals(String.valueOf(count)));
    }

    /** The messages of the notices among some frames. */
    static List<String> notices(List<Frame> frames) {
        return frames.stream()
                .filter(frame -> frame.type() == 'N')
                .map(frame -> frame.field('M'))
                .toList();
    }

    /** The backend of a session. */
    static int pid(Wire session) throws IOException {
        return Integer.parseInt(value(session.query("select pg_backend_pid()")));
    }

    /** The first column of the first row among some frames. */
    static String value(List<Frame> frames) {
        return frames.stream()
                .filter(frame -> frame.type() == 'D')
                .findFirst()
                .orElseThrow(() -> new AssertionError("no row in " + frames))
                .body()
                .substring(6);
    }

    /** The SQLSTATE and the message of the error among some frames. */
    static String error(List<Frame> frames) {
        return frames.stream()
                .filter(frame -> frame.type() == 'E')
                .map(frame -> frame.field('C') + " " + frame.field('M'))
                .findFirst()
                .orElse("no error");
    }

    static String row(int number) {
        return "processing row " + number + " of the nightly batch";
    }
}
