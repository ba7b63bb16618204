package dev.pghush.server.doctor;

import dev.pghush.core.tls.ListenerTls;
import dev.pghush.core.tls.TlsMode;
import dev.pghush.core.tls.UpstreamTls;
import dev.pghush.rules.internal.config.ConfigException;
import dev.pghush.rules.syntax.Words;
import dev.pghush.server.config.LiveSettings;
import dev.pghush.server.config.RouteSettings;
import dev.pghush.server.run.Secrets;
import dev.pghush.server.run.ServerCheck;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Whether the certificates on the two legs let channel binding work, and how long they last. */
final class CertificateChecks {
    private static final Duration SOON = Duration.ofDays(30);

    private CertificateChecks() {}

    /** What protects the leg to the server, unless nothing needs to. */
    static Optional<Diagnosis> encryption(RouteSettings.Upstream server, boolean encrypted) {
        String cure =
                "ask for sslmode=verify-full, and name the provider's CA in sslrootcert unless it is a public one";
        if (server.replacesBinding()) {
            return Optional.of(Diagnosis.note(ServerCheck.bindingReplaced(server), ""));
        } else if (encrypted && server.mode().compareTo(TlsMode.VERIFY_CA) >= 0) {
            return Optional.of(Diagnosis.ok("the server's certificate passes " + Words.of(server.mode())));
        } else if (server.address().local() || (server.mode() == TlsMode.REQUIRE && server.ca() != null)) {
            return Optional.empty();
        }
        return Optional.of(Diagnosis.warn(
                encrypted
                        ? "the connection has TLS, but the server's certificate is not checked"
                        : "the connection to the server is in clear",
                cure));
    }

    static List<Diagnosis> all(LiveSettings settings, RouteSettings route, Optional<X509Certificate> servers) {
        Secrets secrets;
        try {
            secrets = Secrets.load(settings);
        } catch (ConfigException e) {
            return List.of(new Diagnosis(Diagnosis.Level.SKIPPED, "skipped the certificates: " + e.getMessage(), ""));
        }
        Optional<X509Certificate> proxys =
                Optional.ofNullable(secrets.listener(route)).map(ListenerTls::certificate);
        List<Diagnosis> diagnoses = new ArrayList<>();
        servers.ifPresent(certificate -> diagnoses.add(expiry("the server's certificate", certificate)));
        proxys.ifPresent(certificate -> diagnoses.add(expiry("the proxy's certificate", certificate)));
        Optional.ofNullable(secrets.upstream(route))
                .map(UpstreamTls::certificate)
                .ifPresent(certificate -> diagnoses.add(expiry("the proxy's client certificate", certificate)));
        diagnoses.add(
                secrets.upstream(route) != null && proxys.isPresent() && servers.isPresent() && !proxys.equals(servers)
                        ? Diagnosis.warn(
                                "the proxy and the server have different certificates, which breaks SCRAM channel binding for libpq, pgjdbc, dblink and postgres_fdw",
                                "give listen.tls the server's own certificate and key, or reach the server without TLS over loopback or a Unix socket, or switch channel binding off in the clients: channel_binding=disable for libpq and postgres.js, channelBinding=disable for pgjdbc")
                        : Diagnosis.ok("no certificate stands in the way of SCRAM"));
        return diagnoses;
    }

    @SuppressWarnings("JavaUtilDate") // That is what a certificate gives.
    private static Diagnosis expiry(String whose, X509Certificate certificate) {
        Instant end = certificate.getNotAfter().toInstant();
        String text = whose
                + (end.isBefore(Instant.now()) ? " expired on " : " expires on ")
                + end.atOffset(ZoneOffset.UTC).toLocalDate();
        return end.isBefore(Instant.now().plus(SOON))
                ? Diagnosis.warn(text, "renew it; the proxy picks up new files without a restart")
                : Diagnosis.ok(text);
    }
}
