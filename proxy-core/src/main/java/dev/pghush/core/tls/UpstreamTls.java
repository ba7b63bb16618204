package dev.pghush.core.tls;

import io.netty.handler.ssl.OpenSsl;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * TLS towards the upstream, as loaded from its files at one moment.
 *
 * @param optional whether a connection that cannot have TLS goes on without
 * @param certificate the proxy's client certificate, if it has one
 */
public record UpstreamTls(
        SslContext context, boolean optional, @Nullable X509Certificate certificate) {
    /**
     * Loads the files. As in libpq, the server's chain is checked whenever there is a CA, whatever the mode.
     *
     * @param ca the roots to trust; if null, the verifying modes use the JVM's
     * @return null if the mode is {@code DISABLE}
     * @throws IOException with a sentence that names the file at fault
     */
    public static @Nullable UpstreamTls load(TlsMode mode, @Nullable Path ca, @Nullable KeyFiles files)
            throws IOException {
        if (mode == TlsMode.DISABLE) {
            return null;
        }
        UpstreamTrust trust = new UpstreamTrust(mode, ca);
        SslContextBuilder builder = SslContextBuilder.forClient()
                .protocols("TLSv1.3", "TLSv1.2")
                // UpstreamTrust checks the name.
                .endpointIdentificationAlgorithm(null)
                .trustManager(trust);
        X509Certificate own = null;
        if (files != null) {
            List<X509Certificate> chain = Pem.certificates(files.certificate());
            own = chain.get(0);
            builder.keyManager(Pem.key(files.key(), own), chain);
        }
        SslContext jdk = builder.sslProvider(SslProvider.JDK).build();
        SslContext context = OpenSsl.isAvailable() && (own == null || Keys.usual(own))
                ? new UpstreamContext(builder.sslProvider(SslProvider.OPENSSL).build(), jdk, trust::usualKey)
                : new UpstreamContext(jdk, null, trust::usualKey);
        return new UpstreamTls(context, mode == TlsMode.PREFER, own);
    }

    /**
     * What to try on a new connection after a handshake has failed, before giving up or going on in clear. It knows
     * more kinds of server key. If it meets such a key, {@link #context} makes fitting engines from then on.
     *
     * @return null if there is nothing more to try
     */
    public @Nullable UpstreamTls fallback() {
        SslContext other = context instanceof UpstreamContext both ? both.fallback() : null;
        return other == null ? null : new UpstreamTls(other, optional, certificate);
    }
}
