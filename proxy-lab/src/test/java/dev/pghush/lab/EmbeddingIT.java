package dev.pghush.lab;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pghush.core.count.Books;
import dev.pghush.core.tls.KeyFiles;
import dev.pghush.core.tls.ListenerTls;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.transport.Address;
import dev.pghush.core.transport.ProxyServer;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Wire;
import dev.pghush.rules.RuleEngine;
import dev.pghush.rules.hocon.Hocon;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Programs of others, which have only the library on their class path. */
@Tag("any-server")
class EmbeddingIT extends Rig {
    private static final String NOT_THE_LIBRARY = "pghush.*|logback.*|jackson.*|prometheus.*|picocli.*";
    private static final Path MANUAL = Machine.checkout().resolve("docs/embedding.md");
    private static final Path RELEASED = Machine.checkout().resolve("proxy-lab/src/test/resources/released");

    @Test
    void theManualsProgramNamesTheLineThatFloods() throws Exception {
        assertPrintsWhatTheManualSays("WhoFloods", NOT_THE_LIBRARY + "|micrometer.*");
    }

    @Test
    void theManualsProgramPublishesInARegistryOfItsOwn() throws Exception {
        assertPrintsWhatTheManualSays("OwnRegistry", NOT_THE_LIBRARY + "|micrometer-registry.*");
    }

    @Test
    void theManualsTestPassesUntilItsNoticeIsRaisedInALoop() throws Exception {
        String test = manualsProgram("ImportTest");
        runTest(test);

        String flooding = test.replaceFirst("raise notice .*?;", "for i in 1..1000 loop $0 end loop;");
        assertThatThrownBy(() -> runTest(flooding)).cause().hasMessage("expected: <1> but was: <1000>");
    }

    @Test
    void aProgramForTheLastReleasePrintsWhatItDid() throws Exception {
        assertThat(run(RELEASED.resolve("Embedder.java"), NOT_THE_LIBRARY + "|micrometer.*"))
                .isEqualTo(Files.readString(RELEASED.resolve("Embedder.txt")));
    }

    @Test
    void aBuilderKeepsTheProgramsGuards() throws Exception {
        ProxyServer.Builder builder = ProxyServer.builder(new Address.Tcp("127.0.0.1", POSTGRES.port()))
                .listen(new Address.Tcp("0.0.0.0", 0));
        assertThat(error(connect(start(builder)).send(Wire.startup(0)).answer()))
                .contains("auth.passwordless-clients");

        SERVER.install(scratch, "own");
        int port = start(builder.passwordless(InetAddress::isLoopbackAddress)
                .listenerTls(ListenerTls.load(
                        new KeyFiles(
                                scratch.path().resolve("own.crt"),
                                scratch.path().resolve("own.key")),
                        null,
                        true))
                .upstreamTls(TlsMode.VERIFY_CA, scratch.write("ca.crt", CA.certificatePem()), null)
                .connections(1));
        Connection only = own(Sql.connect(port, "sslmode=require"));
        assertThat(Sql.value(only, "select ssl from pg_stat_ssl where pid = pg_backend_pid()"))
                .isEqualTo("t");
        assertThatThrownBy(() -> Sql.connect(port, "sslmode=require"))
                .isInstanceOfSatisfying(
                        SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo("53300"));
    }

    private int start(ProxyServer.Builder builder) throws IOException {
        return ((Address.Tcp) own(builder.start(new RuleEngine(Hocon.rules(""), new Books())))
                        .address())
                .port();
    }

    private void assertPrintsWhatTheManualSays(String name, String leftOut) throws IOException {
        Path program = scratch.write(name + ".java", manualsProgram(name));
        assertThat(Files.readString(MANUAL))
                .contains("It prints `" + run(program, leftOut).strip() + "`.");
    }

    private static String manualsProgram(String name) throws IOException {
        return Pattern.compile("(?s)```java\n(.*?)```")
                .matcher(Files.readString(MANUAL))
                .results()
                .map(block -> block.group(1).replace("5432", String.valueOf(POSTGRES.port())))
                .filter(program -> program.contains("public class " + name))
                .findFirst()
                .orElseThrow();
    }

    /** Compiles the manual's JUnit class, and calls its test in this JVM. */
    private void runTest(String source) throws Exception {
        Path file = scratch.write("ImportTest.java", source);
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none", file.toString()))
                .isZero();
        try (URLClassLoader loader =
                new URLClassLoader(new URL[] {scratch.path().toUri().toURL()})) {
            Class<?> test = loader.loadClass("ImportTest");
            test.getMethod("anImportRaisesOneNotice")
                    .invoke(test.getConstructor().newInstance());
        }
    }

    /** Compiles a source file and runs it, with the program's jars but for some. */
    private static String run(Path source, String leftOut) throws IOException {
        try (Stream<Path> jars =
                Files.list(ProxyProcess.launcher(Machine.checkout()).resolveSibling("../lib"))) {
            String library = jars.filter(jar -> !jar.getFileName().toString().matches(leftOut))
                    .map(Path::toString)
                    .collect(joining(":"));
            String output = Child.run(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-XX:TieredStopAtLevel=1",
                    "--class-path",
                    library,
                    source.toString(),
                    String.valueOf(POSTGRES.port()));
            // These say that the program has chosen no logger, and newer JVMs warn of Netty's native code.
            return output.replaceAll("(?m)^(SLF4J|WARNING:|$).*\n", "");
        }
    }
}
