package dev.pghush.server.exec;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.Map;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** Makes clients that check certificates accept the proxy's, beside those that they accept already. */
final class TrustFiles {
    private final PrivateFolder folder;
    private final Path certificate;
    private final Map<String, String> environment;

    TrustFiles(PrivateFolder folder, Path certificate, Map<String, String> environment) {
        this.folder = folder;
        this.certificate = certificate;
        this.environment = environment;
    }

    /** The file of the proxy's certificate alone. */
    String own() {
        return certificate.toString();
    }

    /** A file with the proxy's certificate and some roots, which are a file, {@code system} or none. */
    String with(@Nullable String roots) throws IOException {
        String file = "system".equals(roots) ? environment.get("SSL_CERT_FILE") : roots;
        String others = file != null && Files.isRegularFile(Path.of(file)) && Files.isReadable(Path.of(file))
                ? Files.readString(Path.of(file), ISO_8859_1)
                : "system".equals(roots) ? systemRoots() : "";
        return folder.write("roots.crt", (Files.readString(certificate) + others).getBytes(ISO_8859_1))
                .toString();
    }

    private static String systemRoots() throws IOException {
        try {
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init((KeyStore) null);
            StringBuilder text = new StringBuilder();
            for (X509Certificate root : ((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers()) {
                text.append(ThrowawayCertificate.pem("CERTIFICATE", root.getEncoded()));
            }
            return text.toString();
        } catch (GeneralSecurityException e) {
            throw new IOException("the JVM's roots cannot be read: " + e.getMessage(), e);
        }
    }
}
