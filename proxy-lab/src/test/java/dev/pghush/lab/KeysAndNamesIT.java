package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pghush.core.tls.KeyFiles;
import dev.pghush.core.tls.ListenerTls;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.wire.Wire;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.ReferenceCountedOpenSslEngine;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Kinds of key and host names, with certificates from openssl. What libpq takes, the proxy must take. */
@Tag("clients")
class KeysAndNamesIT extends Rig {
    private static final String P256 = "ec -pkeyopt ec_paramgen_curve:P-256";
    private static final String ENCRYPTED = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";

    /** These tests change the server's certificate, so they have a server of their own. */
    private static Postgres server;

    @BeforeAll
    static void startServer() throws Exception {
        server = new Postgres();
        server.sql("create role certified login");
        server.secure(SERVER, CA, "hostssl all certified all cert\n");
    }

    @AfterAll
    static void stopServer() {
        server.close();
    }

    /** As arguments for {@code openssl req -newkey}. */
    static List<String> keys() {
        return List.of(
                "rsa:2048",
                "ec -pkeyopt ec_paramgen_curve:P-384",
                "ec -pkeyopt ec_paramgen_curve:P-521",
                "ed25519",
                "rsa-pss",
                "rsa-pss -pkeyopt rsa_pss_keygen_md:sha256 -pkeyopt rsa_pss_keygen_mgf1_md:sha256 -pkeyopt rsa_pss_keygen_saltlen:32");
    }

    @ParameterizedTest
    @MethodSource("keys")
    void theServerMayHaveAnyKeyThatLibpqTakes(String key) throws Exception {
        KeyFiles files = issue(key, "/CN=localhost", "");
        serve(files, files);
        assertThat(psql(server.port(), verifyFull("localhost", files)).succeed())
                .isEqualTo("t\n");
        for (String tls : List.of("prefer", "require", "verify-full, ca = \"" + files.certificate() + "\"")) {
            Hush proxy = proxy("upstream { address = localhost:" + server.port() + ", tls { mode = " + tls + " } }");
            assertThat(Sql.value(proxy.port(), ENCRYPTED)).as(tls).isEqualTo("t");
        }
        scratch.write("wrong.crt", CA.certificatePem());
        Hush wary = proxy(server.port(), "upstream.tls { mode = verify-ca, ca = wrong.crt }");
        assertThat(error(connect(wary.port()).send(Wire.startup(0)).answer())).contains("TLS");
    }

    @ParameterizedTest
    @MethodSource("keys")
    void theProxysClientCertificateMayHaveThemToo(String key) throws Exception {
        KeyFiles client = issue(key, "/CN=certified", "");
        serve(issue(P256, "/CN=localhost", ""), client);
        Hush proxy = proxy(server.port(), "upstream.tls { mode = require, " + settings(client) + " }");
        assertThat(Sql.value(proxy.port(), ENCRYPTED, "user=certified")).isEqualTo("t");
    }

    @ParameterizedTest
    @MethodSource("keys")
    @ValueSource(strings = "ed448") // Only here, since Debian's server does not take it.
    @Tag("any-server")
    void theListenerAndItsClientsMayHaveThemToo(String key) throws Exception {
        KeyFiles listener = issue(key, "/CN=localhost", "");
        KeyFiles client = issue(key, "/CN=client", "");
        KeyFiles usual = issue(P256, "/CN=localhost", "");
        String upstream = "upstream.tls.mode = require\n";
        Hush open = proxy(upstream + "listen.tls { " + settings(listener) + " }");
        assertThat(psql(open.port(), verifyFull("localhost", listener)).succeed())
                .isEqualTo("t\n");
        Hush closed = proxy(
                upstream + "listen.tls { " + settings(usual) + ", client-ca = \"" + client.certificate() + "\" }");
        assertThat(psql(closed.port(), "sslmode=require sslcert=" + client.certificate() + " sslkey=" + client.key())
                        .succeed())
                .isEqualTo("t\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"secp256k1", "brainpoolP256r1"})
    void aKeyThatCannotWorkIsRefusedAtLoad(String curve) throws Exception {
        KeyFiles files = issue("ec -pkeyopt ec_paramgen_curve:" + curve, "/CN=localhost", "");
        assertThatThrownBy(() -> ListenerTls.load(files, null, true)).hasMessageContaining("not supported; use RSA");
        assertThatThrownBy(() -> UpstreamTls.load(TlsMode.REQUIRE, null, files))
                .hasMessageContaining("not supported; use RSA");
    }

    @Test
    void boringSslIsUsedExceptWhileTheServerHasAKeyThatItCannotCheck() throws Exception {
        UpstreamTls tls = UpstreamTls.load(TlsMode.REQUIRE, null, null);
        assertThat(usesBoringSsl(tls)).isTrue();

        KeyFiles unusual = issue("ed25519", "/CN=localhost", "");
        serve(unusual, unusual);
        assertThat(shakesHands(tls, "localhost")).isFalse();
        assertThat(shakesHands(tls.fallback(), "localhost")).isTrue();
        assertThat(tls.fallback().fallback()).isNull();
        assertThat(shakesHands(tls, "localhost")).isTrue();

        KeyFiles usual = issue(P256, "/CN=localhost", "");
        serve(usual, usual);
        assertThat(shakesHands(tls, "localhost")).isTrue();
        assertThat(usesBoringSsl(tls)).isTrue();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /CN=x               | DNS:my_db.test             | my_db.test MY_DB.test    | my-db.test x
            /CN=my_db           |                            | my_db                    | my_db.test
            /CN=x               | DNS:*.a_b.test             | my_db.a_b.test           | a_b.test x.y.a_b.test
            /CN=x               | DNS:db*.a.test,DNS:b.test  | b.test                   | db1.a.test
            /CN=*.test          |                            | db.test                  | test
            /CN=one/CN=two      |                            | one                      | two
            /CN=127.0.0.1       | DNS:db.test                | 127.0.0.1 db.test        | 127.0.0.2
            /CN=127.0.0.1       | IP:127.0.0.2,IP:::1        | 127.0.0.2 0:0:0:0:0:0:0:1 | 127.0.0.1
            /CN=db.test         | IP:127.0.0.1               | db.test 127.0.0.1        | localhost
            /CN=x               | DNS:127.0.0.1              | 127.0.0.1                | 127.0.0.2
            """)
    @Tag("any-server")
    void verifyFullTakesTheHostsThatLibpqTakes(String subject, String alternatives, String taken, String refused)
            throws Exception {
        KeyFiles files = issue(P256, subject, alternatives == null ? "" : alternatives);
        serve(files, files);
        UpstreamTls tls = UpstreamTls.load(TlsMode.VERIFY_FULL, files.certificate(), null);
        for (String host : (taken + " " + refused).split(" ", -1)) {
            boolean expected = List.of(taken.split(" ")).contains(host);
            assertThat(psql(server.port(), verifyFull(host, files)).exitStatus() == 0)
                    .as("libpq, %s", host)
                    .isEqualTo(expected);
            assertThat(shakesHands(tls, host)).as("BoringSSL, %s", host).isEqualTo(expected);
            assertThat(shakesHands(tls.fallback(), host))
                    .as("the JDK, %s", host)
                    .isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @CsvSource({"my_db.test, my_db.test", "database, database", "db.test., db.test", "10.20.30.40,"})
    void anyHostButAnAddressIsNamedInTheHello(String host, String named) throws Exception {
        UpstreamTls tls = UpstreamTls.load(TlsMode.REQUIRE, null, null);
        for (UpstreamTls each : List.of(tls, tls.fallback())) {
            SSLEngine engine = each.context().newEngine(ByteBufAllocator.DEFAULT, host, 5432);
            ByteBuffer out = ByteBuffer.allocate(1 << 15);
            engine.wrap(ByteBuffer.allocate(0), out);
            ReferenceCountUtil.release(engine);
            String hello = StandardCharsets.ISO_8859_1.decode(out.flip()).toString();
            if (named == null) {
                assertThat(hello).isNotEmpty().doesNotContain(host);
            } else {
                assertThat(hello).contains("\0\0" + (char) named.length() + named);
            }
        }
    }

    private static boolean usesBoringSsl(UpstreamTls tls) {
        SSLEngine engine = tls.context().newEngine(ByteBufAllocator.DEFAULT, "localhost", 5432);
        ReferenceCountUtil.release(engine);
        return engine instanceof ReferenceCountedOpenSslEngine;
    }

    /** Shakes hands with the server under any name, as libpq's {@code hostaddr} allows. */
    private boolean shakesHands(UpstreamTls tls, String host) throws Exception {
        try (Wire wire = Wire.connect(server.port())) {
            assertThat(wire.send(Wire.SSL_REQUEST).bytes(1)).isEqualTo("S");
            SslHandler handler = tls.context().newHandler(ByteBufAllocator.DEFAULT, host, server.port());
            EmbeddedChannel channel = new EmbeddedChannel(handler);
            try {
                while (!handler.handshakeFuture().isDone()) {
                    for (ByteBuf out; (out = channel.readOutbound()) != null; out.release()) {
                        wire.send(out.toString(StandardCharsets.ISO_8859_1));
                    }
                    String head = wire.bytes(5);
                    String record = head + wire.bytes(head.charAt(3) << 8 | head.charAt(4));
                    channel.writeInbound(Unpooled.copiedBuffer(record, StandardCharsets.ISO_8859_1));
                }
                return handler.handshakeFuture().isSuccess();
            } catch (DecoderException refused) {
                assertThat(refused).hasCauseInstanceOf(SSLException.class);
                return false;
            } finally {
                channel.finishAndReleaseAll();
            }
        }
    }

    /** A certificate that signs itself. */
    private KeyFiles issue(String key, String subject, String alternatives) throws IOException {
        Path name = scratch.path().resolve(UUID.randomUUID().toString());
        KeyFiles files = new KeyFiles(Path.of(name + ".crt"), Path.of(name + ".key"));
        List<String> command = new ArrayList<>(List.of(("openssl req -x509 -nodes -newkey " + key).split(" ")));
        command.addAll(List.of("-subj", subject, "-out", name + ".crt", "-keyout", name + ".key"));
        if (!alternatives.isEmpty()) {
            command.addAll(List.of("-addext", "subjectAltName=" + alternatives));
        }
        Child.run(command.toArray(String[]::new));
        return files;
    }

    /** Restarts the server with a certificate, and with the one client certificate that it trusts. */
    private static void serve(KeyFiles identity, KeyFiles client) throws Exception {
        Path data = Path.of(server.sql("show data_directory"));
        Files.write(data.resolve("server.crt"), Files.readAllBytes(identity.certificate()));
        Files.write(data.resolve("server.key"), Files.readAllBytes(identity.key()));
        Files.write(data.resolve("ca.crt"), Files.readAllBytes(client.certificate()));
        server.stop("fast");
        server.start();
    }

    /** The psql 18 in PATH, whatever the server is. Debian's 15 does not take Ed448. */
    private Child psql(int port, String options) throws IOException {
        return own(new Child(List.of(Machine.require("psql"), "-XAtc", ENCRYPTED, options), Sql.libpq(port, false)));
    }

    private static String verifyFull(String host, KeyFiles root) {
        return "hostaddr=127.0.0.1 host=" + host + " sslmode=verify-full sslrootcert=" + root.certificate();
    }

    private static String settings(KeyFiles files) {
        return "certificate = \"" + files.certificate() + "\", key = \"" + files.key() + "\"";
    }
}
