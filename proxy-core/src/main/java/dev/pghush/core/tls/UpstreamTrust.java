package dev.pghush.core.tls;

import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/** Judges the upstream's certificate as its mode asks, and remembers what kind of key it last had. */
final class UpstreamTrust extends X509ExtendedTrustManager {
    private final X509ExtendedTrustManager chains;
    private final boolean checksName;
    private volatile boolean usualKey = true;

    UpstreamTrust(TlsMode mode, @Nullable Path ca) throws IOException {
        boolean trustsAll = ca == null && (mode == TlsMode.PREFER || mode == TlsMode.REQUIRE);
        TrustManagerFactory factory = trustsAll ? InsecureTrustManagerFactory.INSTANCE : trusting(ca);
        chains = (X509ExtendedTrustManager) factory.getTrustManagers()[0];
        checksName = mode == TlsMode.VERIFY_FULL;
    }

    /** Whether the last certificate that was accepted had a key that BoringSSL can check. It is true at first. */
    boolean usualKey() {
        return usualKey;
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        chains.checkServerTrusted(chain, authType, engine);
        if (checksName) {
            if (engine.getPeerHost() == null) {
                throw new CertificateException("verify-full needs an engine that was made for a host");
            }
            new ServerName(engine.getPeerHost()).check(chain[0]);
        }
        usualKey = Keys.usual(chain[0]);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return chains.getAcceptedIssuers();
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        throw misused();
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        throw misused();
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        throw misused();
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        throw misused();
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        throw misused();
    }

    private static CertificateException misused() {
        return new CertificateException("this judges only servers, and only for an SSLEngine");
    }

    /** Trusts the roots in a file, or the JVM's if there is none. */
    private static TrustManagerFactory trusting(@Nullable Path ca) throws IOException {
        try {
            KeyStore roots = null;
            if (ca != null) {
                roots = KeyStore.getInstance(KeyStore.getDefaultType());
                roots.load(null, null);
                for (X509Certificate root : Pem.certificates(ca)) {
                    roots.setCertificateEntry("root " + roots.size(), root);
                }
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(roots);
            return factory;
        } catch (GeneralSecurityException e) {
            throw new IOException((ca == null ? "the JVM's roots" : ca) + " cannot be used: " + e.getMessage(), e);
        }
    }
}
