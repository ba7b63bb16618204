package dev.pghush.server.doctor;

import dev.pghush.core.protocol.StartupPacket;
import dev.pghush.core.tls.ListenerTls;
import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.core.transport.Address;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.server.config.LiveSettings;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.run.Secrets;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.SSLSocket;
import org.postgresql.ssl.NonValidatingFactory;

/** Whether the certificates on the two legs let channel binding work, and how long they last. */
final class CertificateChecks {
    private static final Duration SOON = Duration.ofDays(30);
    private static final int TIMEOUT_MILLIS = 5000;

    private CertificateChecks() {}

    static List<Finding> all(LiveSettings settings, RouteSettings route, Address.Tcp server) {
        Secrets secrets;
        Optional<X509Certificate> servers;
        try {
            secrets = Secrets.load(settings);
            servers = certificateOf(server);
        } catch (ConfigException | IOException | GeneralSecurityException e) {
            return List.of(new Finding(Finding.Level.SKIPPED, "skipped the certificates: " + e.getMessage(), ""));
        }
        Optional<X509Certificate> proxys =
                Optional.ofNullable(secrets.listener(route)).map(ListenerTls::certificate);
        List<Finding> findings = new ArrayList<>();
        servers.ifPresent(certificate -> findings.add(expiry("the server's certificate", certificate)));
        proxys.ifPresent(certificate -> findings.add(expiry("the proxy's certificate", certificate)));
        Optional.ofNullable(secrets.upstream(route))
                .map(UpstreamTls::certificate)
                .ifPresent(certificate -> findings.add(expiry("the proxy's client certificate", certificate)));
        findings.add(
                secrets.upstream(route) != null && proxys.isPresent() && servers.isPresent() && !proxys.equals(servers)
                        ? Finding.warn(
                                "the proxy and the server have different certificates, which breaks SCRAM channel binding for libpq, dblink and postgres_fdw",
                                "give listen.tls the server's own certificate and key, or reach the server without TLS over loopback or a Unix socket, or set channel_binding=disable in the clients")
                        : Finding.ok("no certificate stands in the way of SCRAM"));
        return findings;
    }

    @SuppressWarnings("JavaUtilDate") // That is what a certificate gives.
    private static Finding expiry(String whose, X509Certificate certificate) {
        Instant end = certificate.getNotAfter().toInstant();
        String text = whose
                + (end.isBefore(Instant.now()) ? " expired on " : " expires on ")
                + end.atOffset(ZoneOffset.UTC).toLocalDate();
        return end.isBefore(Instant.now().plus(SOON))
                ? Finding.warn(text, "renew it; the proxy picks up new files without a restart")
                : Finding.ok(text);
    }

    private static Optional<X509Certificate> certificateOf(Address.Tcp server)
            throws IOException, GeneralSecurityException {
        try (Socket socket = new Socket()) {
            socket.connect(new InetSocketAddress(server.host(), server.port()), TIMEOUT_MILLIS);
            socket.setSoTimeout(TIMEOUT_MILLIS);
            socket.getOutputStream().write(ByteBufUtil.getBytes(StartupPacket.Encryption.TLS.encode()));
            if (socket.getInputStream().read() != 'S') {
                return Optional.empty();
            }
            try (SSLSocket tls = (SSLSocket)
                    new NonValidatingFactory(null).createSocket(socket, server.host(), server.port(), true)) {
                return Optional.of((X509Certificate) tls.getSession().getPeerCertificates()[0]);
            }
        }
    }
}
