package dev.pghush.core.tls;

import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * TLS towards clients, as loaded from its files at one moment.
 *
 * @param required whether a client without TLS is refused
 */
public record ListenerTls(SslContext context, X509Certificate certificate, boolean required) {
    /** The ALPN name of the protocol. */
    public static final String ALPN = "postgresql";

    /**
     * Loads the files.
     *
     * @param clientCa if set, clients must show a certificate that it signed
     * @throws IOException with a sentence that names the file at fault
     */
    public static ListenerTls load(KeyFiles files, @Nullable Path clientCa, boolean required) throws IOException {
        List<X509Certificate> chain = Pem.certificates(files.certificate());
        SslContextBuilder builder = SslContextBuilder.forServer(Pem.key(files.key(), chain.get(0)), chain)
                .protocols("TLSv1.3", "TLSv1.2")
                // PostgreSQL's clients never resume a session.
                .sessionCacheSize(1)
                .applicationProtocolConfig(new ApplicationProtocolConfig(
                        ApplicationProtocolConfig.Protocol.ALPN,
                        ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
                        ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
                        ALPN));
        boolean usualKeys = Keys.usual(chain.get(0));
        if (clientCa != null) {
            List<X509Certificate> roots = Pem.certificates(clientCa);
            builder.trustManager(roots).clientAuth(ClientAuth.REQUIRE);
            // The clients' keys are not known yet. Their CA's is the best hint.
            usualKeys &= roots.stream().allMatch(Keys::usual);
        }
        if (!usualKeys) {
            builder.sslProvider(SslProvider.JDK);
        }
        return new ListenerTls(builder.build(), chain.get(0), required);
    }
}
