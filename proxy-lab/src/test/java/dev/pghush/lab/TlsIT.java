package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Certificates;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TlsIT extends Rig {
    private static final String ENCRYPTED = "select ssl from pg_stat_ssl where pid = pg_backend_pid()";

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void dataThatEndsOnARecordBoundaryDoesNotStall(String version) throws Exception {
        Wire client = secure(
                        proxy(listenerTls(SERVER) + "upstream.tls.mode = require")
                                .port(),
                        false,
                        version,
                        null,
                        null)
                .send(Wire.startup(0))
                .ready();
        for (int boundary : List.of(8192, 16_384, 32_768, 131_072)) {
            for (int size = boundary - 80; size < boundary + 5; size++) {
                assertThat(value(client.query("select '" + "x".repeat(size) + "'")))
                        .hasSize(size);
            }
        }
    }

    @Test
    void directTlsNeedsAlpnAndCarriesCancelsToo() throws Exception {
        int port = proxy(listenerTls(SERVER)).port();
        assertThat(error(secure(port, true, "TLSv1.3", null, null)
                        .send(Wire.startup(0))
                        .answer()))
                .contains("ALPN");
        Wire client = secure(port, true, "TLSv1.3", "postgresql", null)
                .send(Wire.startup(0))
                .ready();
        for (Wire canceller : List.of(
                secure(port, true, "TLSv1.3", "postgresql", null),
                secure(port, false, "TLSv1.3", null, null),
                connect(port))) {
            client.send(Frame.query(SLEEP));
            awaitSleepers(1);
            // The server signals its backend twice, so until it has closed, the cancel can also hit the next query.
            assertThat(canceller.send(client.cancelRequest()).bytes(1)).isEmpty();
            assertThat(error(client.answer())).startsWith("57014");
        }
    }

    @Test
    void clearTextIsRefusedBehindAnSslRequestAndWhereTlsIsRequired() throws Exception {
        int port = proxy(listenerTls(SERVER)).port();
        assertThat(error(connect(port).send(Wire.SSL_REQUEST + Wire.startup(0)).answer()))
                .contains("clear text behind its SSLRequest");
        assertThat(error(connect(port).send(Wire.startup(0)).answer())).contains("28000", "requires TLS");
        assertThat(Sql.value(
                        proxy(listenerTls(SERVER) + "listen.tls.required = false")
                                .port(),
                        "select 1"))
                .isEqualTo("1");
    }

    @Test
    void aClientCaAdmitsOnlyItsOwnCertificates() throws Exception {
        int port = proxy(listenerTls(SERVER) + "listen.tls.client-ca = \""
                        + scratch.write("ca.crt", CA.certificatePem()) + "\"")
                .port();
        assertThat(value(secure(port, false, "TLSv1.3", null, Certificates.issue("me", CA))
                        .send(Wire.startup(0))
                        .ready()
                        .query("select 1")))
                .isEqualTo("1");
        for (Certificates.Pair stranger :
                Arrays.asList(null, Certificates.issue("me", Certificates.issue("test-ca", null)))) {
            assertThatThrownBy(() -> secure(port, false, "TLSv1.3", null, stranger)
                            .send(Wire.startup(0))
                            .ready())
                    .isInstanceOf(IOException.class);
        }
    }

    @Test
    @Tag("any-server")
    void renewedFilesArePickedUpAndAHalfWrittenPairIsNot() throws Exception {
        Hush proxy = proxy(listenerTls(SERVER));
        Wire open = secure(proxy.port(), false, "TLSv1.3", null, null)
                .send(Wire.startup(0))
                .ready();
        Certificates.Pair intermediate = Certificates.issue("intermediate", CA);
        Certificates.Pair renewed = Certificates.issue("localhost", intermediate);
        scratch.write("listener.crt", renewed.certificatePem() + intermediate.certificatePem());
        await().until(() -> log().contains("is not the key of the certificate"));
        assertThat(presented(proxy.port())).isEqualTo(SERVER.certificate());
        scratch.write("listener.key", renewed.keyPem());
        await().until(() -> presented(proxy.port()).equals(renewed.certificate()));
        assertThat(value(open.query("select 1"))).isEqualTo("1");
        assertThat(proxy.admin().metric("pghush_certificate_expiry_timestamp_seconds"))
                .isEqualTo(renewed.certificate().getNotAfter().toInstant().getEpochSecond());
    }

    @Tag("clients")
    @ParameterizedTest
    @ValueSource(
            strings = {
                "genrsa -traditional -out KEY 2048",
                "genrsa -out KEY 2048",
                "ecparam -genkey -name prime256v1 -out KEY",
                "ecparam -genkey -noout -name secp384r1 -out KEY",
                "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out KEY"
            })
    @Tag("any-server")
    void keysAreReadAsOpensslWritesThem(String generate) throws Exception {
        String key = scratch.path().resolve("k.pem").toString();
        String certificate = scratch.path().resolve("c.pem").toString();
        Child.run(("openssl " + generate.replace("KEY", key)).split(" "));
        Child.run("openssl", "req", "-x509", "-key", key, "-subj", "/CN=localhost", "-out", certificate);
        int port = proxy("listen.tls { certificate = c.pem, key = k.pem }").port();
        assertThat(client(
                                "psql",
                                port,
                                "-XAtc",
                                "select 1",
                                "host=localhost sslmode=verify-full sslrootcert=" + certificate)
                        .succeed())
                .isEqualTo("1\n");
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            disable,     localhost, none,  postgres,   f
            prefer,      localhost, none,  postgres,   t
            prefer,      localhost, wrong, postgres,   f
            prefer,      localhost, none,  plain_only, f
            require,     127.0.0.1, none,  postgres,   t
            require,     localhost, none,  plain_only, pg_hba.conf rejects
            require,     localhost, wrong, postgres,   TLS failed
            verify-ca,   127.0.0.1, right, postgres,   t
            verify-ca,   localhost, wrong, postgres,   TLS failed
            verify-full, localhost, right, postgres,   t
            verify-full, 127.0.0.1, right, postgres,   TLS failed
            """)
    void eachUpstreamModeMeansWhatItDoesInLibpq(String mode, String host, String ca, String user, String expected)
            throws Exception {
        scratch.write("right", CA.certificatePem());
        scratch.write("wrong", Certificates.issue("other-ca", null).certificatePem());
        Wire client = connect(proxy("upstream { address = %s:%d, tls { mode = %s, ca = %s } }"
                        .formatted(host, POSTGRES.port(), mode, ca.replace("none", "null")))
                .port());
        String refusal = error(client.send(Wire.startup(0, "user", user)).answer());
        assertThat(refusal.equals("no error") ? value(client.query(ENCRYPTED)) : refusal)
                .matches(expected.length() == 1 ? expected : ".*" + expected + ".*");
    }

    @Test
    void onlyPreferGoesOnWhenTheServerHasNoTls() throws Exception {
        FakeServer server = own(new FakeServer(client -> {
            client.packet();
            client.send("N").packet();
            client.send(Frame.AUTHENTICATED, Frame.READY);
        }));
        login(proxy(server.port(), "upstream.tls.mode = prefer").port());
        assertThat(error(connect(proxy(server.port(), "upstream.tls.mode = require")
                                .port())
                        .send(Wire.startup(0))
                        .answer()))
                .contains("it has no TLS");
    }

    @Test
    void theUpstreamGetsTheHostNameAndTheClientCertificate() throws Exception {
        String identity = Certificates.issue("certified", CA).install(scratch, "proxy");
        assertThat(Sql.value(
                        proxy("upstream.tls { mode = require, " + identity + " }")
                                .port(),
                        "select current_user",
                        "user=certified"))
                .isEqualTo("certified");

        CompletableFuture<String> hello = new CompletableFuture<>();
        FakeServer server = own(new FakeServer(client -> {
            client.packet();
            String header = client.send("S").bytes(5);
            hello.complete(client.bytes(header.charAt(3) << 8 | header.charAt(4)));
        }));
        Path hosts = scratch.write("hosts", "127.0.0.1 db.example.test\n");
        ProxyProcess proxy = own(new ProxyProcess(
                ProxyProcess.launcher(Machine.checkout()),
                server.port(),
                "upstream { address = db.example.test:" + server.port() + ", tls.mode = require }",
                "-Djdk.net.hosts.file=" + hosts));
        connect(proxy.port()).send(Wire.startup(0));
        assertThat(hello.get()).contains("db.example.test");
    }

    @Test
    void theJdkServesTlsWhereBoringSslDoesNotLoad() throws Exception {
        assertThat(OpenSsl.versionString()).isEqualTo("BoringSSL");
        ProxyProcess proxy = own(new ProxyProcess(
                ProxyProcess.launcher(Machine.checkout()),
                POSTGRES.port(),
                listenerTls(SERVER) + "upstream.tls.mode = require",
                "-Dio.netty.handler.ssl.noOpenSsl=true"));
        assertThat(Sql.value(
                        proxy.port(),
                        ENCRYPTED,
                        "user=scram",
                        "password=secret",
                        "sslmode=require",
                        "sslNegotiation=direct",
                        "channelBinding=require"))
                .isEqualTo("t");
    }

    private Certificate presented(int port) throws Exception {
        return ((SSLSocket) secure(port, false, "TLSv1.3", null, null).socket())
                .getSession()
                .getPeerCertificates()[0];
    }

    /** Shakes hands, trusting only the test CA. */
    private Wire secure(int port, boolean direct, String version, String alpn, Certificates.Pair identity)
            throws Exception {
        Wire plain = connect(port);
        if (!direct) {
            assertThat(plain.send(Wire.SSL_REQUEST).bytes(1)).isEqualTo("S");
        }
        SslContextBuilder builder =
                SslContextBuilder.forClient().sslProvider(SslProvider.JDK).trustManager(CA.certificate());
        SslContext context =
                (identity == null ? builder : builder.keyManager(identity.key(), identity.certificate())).build();
        SSLSocket socket = (SSLSocket) ((JdkSslContext) context)
                .context()
                .getSocketFactory()
                .createSocket(plain.socket(), "localhost", port, true);
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setProtocols(new String[] {version});
        parameters.setApplicationProtocols(Stream.ofNullable(alpn).toArray(String[]::new));
        socket.setSSLParameters(parameters);
        socket.startHandshake();
        return new Wire(socket);
    }
}
