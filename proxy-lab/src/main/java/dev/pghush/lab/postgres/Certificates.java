package dev.pghush.lab.postgres;

import dev.pghush.lab.os.Scratch;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.concurrent.ThreadLocalRandom;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.jspecify.annotations.Nullable;

/** Makes throwaway certificates, valid for ten days. */
public final class Certificates {
    /** A certificate and its key. */
    public record Pair(X509Certificate certificate, PrivateKey key) {
        /** The certificate as PEM. */
        public String certificatePem() throws IOException {
            try {
                return pem("CERTIFICATE", certificate.getEncoded());
            } catch (CertificateException e) {
                throw new IOException(e);
            }
        }

        /** The key as PKCS#8 PEM. */
        public String keyPem() {
            return pem("PRIVATE KEY", key.getEncoded());
        }

        /** Writes NAME.crt and NAME.key, and returns the settings that name them. */
        public String install(Scratch scratch, String name) throws IOException {
            return "certificate = \"" + scratch.write(name + ".crt", certificatePem()) + "\", key = \""
                    + scratch.write(name + ".key", keyPem()) + "\"";
        }
    }

    private Certificates() {}

    /** A certificate for a name, which can also sign others. It signs itself if there is no issuer. */
    @SuppressWarnings("JavaUtilDate") // That is what a certificate takes.
    public static Pair issue(String name, @Nullable Pair issuer) throws IOException {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(256);
            KeyPair keys = generator.generateKeyPair();
            X500Name subject = new X500Name("CN=" + name);
            JcaX509v3CertificateBuilder builder = new JcaX509v3CertificateBuilder(
                    issuer == null
                            ? subject
                            : new X500Name(
                                    issuer.certificate.getSubjectX500Principal().getName()),
                    BigInteger.valueOf(ThreadLocalRandom.current().nextLong(Long.MAX_VALUE)),
                    Date.from(Instant.now().minus(Duration.ofDays(1))),
                    Date.from(Instant.now().plus(Duration.ofDays(10))),
                    subject,
                    keys.getPublic());
            builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(true))
                    .addExtension(
                            Extension.subjectAlternativeName,
                            false,
                            new GeneralNames(new GeneralName(GeneralName.dNSName, name)));
            return new Pair(
                    new JcaX509CertificateConverter()
                            .getCertificate(builder.build(new JcaContentSignerBuilder("SHA256withECDSA")
                                    .build(issuer == null ? keys.getPrivate() : issuer.key))),
                    keys.getPrivate());
        } catch (GeneralSecurityException | OperatorCreationException e) {
            throw new IOException(e);
        }
    }

    private static String pem(String label, byte[] der) {
        return "-----BEGIN " + label + "-----\n"
                + Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der) + "\n-----END " + label + "-----\n";
    }
}
