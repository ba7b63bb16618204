package dev.pghush.core.tls;

import static dev.pghush.core.internal.protocol.Der.INTEGER;
import static dev.pghush.core.internal.protocol.Der.OCTET_STRING;
import static dev.pghush.core.internal.protocol.Der.SEQUENCE;
import static dev.pghush.core.internal.protocol.Der.der;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAKey;
import java.security.spec.MGF1ParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.PSSParameterSpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads certificates and private keys as openssl and cert-manager write them. */
final class Pem {
    private static final Pattern KEY = Pattern.compile(
            "-----BEGIN ((?:RSA |EC |ENCRYPTED )?PRIVATE KEY)-----(.*?)-----END \\1-----", Pattern.DOTALL);
    private static final Pattern CERTIFICATE =
            Pattern.compile("-----BEGIN CERTIFICATE-----(.*?)(-----END CERTIFICATE-----|\\z)", Pattern.DOTALL);
    private static final int MAX_BYTES = 4 << 20;

    private Pem() {}

    /** The certificates in a file, in order. There is at least one. */
    static List<X509Certificate> certificates(Path file) throws IOException {
        List<X509Certificate> certificates = new ArrayList<>();
        try {
            CertificateFactory factory = CertificateFactory.getInstance("X.509");
            for (Matcher block = CERTIFICATE.matcher(read(file)); block.find(); ) {
                certificates.add((X509Certificate) factory.generateCertificate(
                        new ByteArrayInputStream(Base64.getMimeDecoder().decode(block.group(1)))));
            }
        } catch (CertificateException | IllegalArgumentException e) {
            throw new IOException(file + " holds a certificate that is damaged or cut off", e);
        }
        if (certificates.isEmpty()) {
            throw new IOException(file + " holds no PEM certificate (-----BEGIN CERTIFICATE-----)");
        }
        return certificates;
    }

    /** The private key in a file, which must be the one for this certificate. */
    static PrivateKey key(Path file, X509Certificate certificate) throws IOException {
        if (!Keys.supported(certificate)) {
            throw new IOException(file + " cannot be used: the certificate for " + certificate.getSubjectX500Principal()
                    + " has a kind of key that is not supported; use " + Keys.SUPPORTED);
        }
        String content = read(file);
        Matcher block = KEY.matcher(content);
        boolean pem = block.find();
        // pgjdbc's keys are PKCS#8 in DER, which begins with a sequence and the version 0.
        if (!pem && !content.matches("(?s)\\x30.{1,3}\\x02\\x01\\x00.*")) {
            throw new IOException(file + " holds no whole PEM private key (-----BEGIN PRIVATE KEY-----)");
        }
        if (pem && block.group().contains("ENCRYPTED")) {
            throw new IOException(
                    file + " is encrypted; remove the passphrase with: openssl pkey -in KEY -out NEW_KEY");
        }
        PublicKey publicKey = certificate.getPublicKey();
        String mismatch = file + " is not the key of the certificate for " + certificate.getSubjectX500Principal();
        try {
            byte[] der = pem ? Base64.getMimeDecoder().decode(block.group(2)) : content.getBytes(ISO_8859_1);
            PrivateKey key = KeyFactory.getInstance(publicKey.getAlgorithm())
                    .generatePrivate(new PKCS8EncodedKeySpec(
                            !pem || block.group(1).equals("PRIVATE KEY") ? der : pkcs8(der, publicKey)));
            if (!paired(key, publicKey)) {
                throw new IOException(mismatch);
            }
            return key;
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new IOException(mismatch, e);
        }
    }

    /**
     * Java reads only PKCS#8, which is a PKCS#1 or SEC1 key behind a version and the name of its algorithm. The public
     * key starts with that same name.
     */
    private static byte[] pkcs8(byte[] key, PublicKey publicKey) {
        byte[] info = publicKey.getEncoded();
        int algorithm = info[1] < 0 ? 2 + (info[1] & 0x7f) : 2;
        return der(
                SEQUENCE,
                der(INTEGER, new byte[1]),
                Arrays.copyOfRange(info, algorithm, algorithm + 2 + info[algorithm + 1]),
                der(OCTET_STRING, key));
    }

    private static boolean paired(PrivateKey key, PublicKey publicKey) throws GeneralSecurityException {
        Signature signature = Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    default -> key.getAlgorithm();
                });
        if (key instanceof RSAKey rsa && key.getAlgorithm().equals("RSASSA-PSS")) {
            // Such a key may be bound to one hash. If it is not, any will do.
            signature.setParameter(requireNonNullElse(
                    rsa.getParams(), new PSSParameterSpec("SHA-256", "MGF1", MGF1ParameterSpec.SHA256, 32, 1)));
        }
        signature.initSign(key);
        // Java's EdDSA fails to verify an empty message.
        signature.update((byte) 0);
        byte[] signed = signature.sign();
        signature.initVerify(publicKey);
        signature.update((byte) 0);
        return signature.verify(signed);
    }

    private static String read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(MAX_BYTES), ISO_8859_1);
        } catch (NoSuchFileException e) {
            throw new IOException(file + " does not exist", e);
        } catch (AccessDeniedException e) {
            throw new IOException(file + " may not be read by this user", e);
        }
    }
}
