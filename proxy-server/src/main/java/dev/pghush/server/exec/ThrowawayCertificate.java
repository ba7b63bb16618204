package dev.pghush.server.exec;

import static dev.pghush.core.internal.protocol.Der.BIT_STRING;
import static dev.pghush.core.internal.protocol.Der.GENERALIZED_TIME;
import static dev.pghush.core.internal.protocol.Der.INTEGER;
import static dev.pghush.core.internal.protocol.Der.SEQUENCE;
import static dev.pghush.core.internal.protocol.Der.SET;
import static dev.pghush.core.internal.protocol.Der.UTC_TIME;
import static dev.pghush.core.internal.protocol.Der.UTF8_STRING;
import static dev.pghush.core.internal.protocol.Der.der;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.util.Base64;
import java.util.HexFormat;
import java.util.UUID;

/**
 * A certificate for loopback that signs itself and can sign nothing else. The JDK has no API that makes one, and the
 * libraries that do are larger than the rest of the program.
 */
record ThrowawayCertificate(String certificatePem, String keyPem) {
    /** The tag of a certificate's extensions. */
    private static final int EXTENSIONS = 0xa3;

    private static final byte[] VERSION_3 = hex("a003020102");
    private static final byte[] ECDSA_WITH_SHA256 = hex("300a06082a8648ce3d040302");
    private static final byte[] COMMON_NAME = hex("0603550403");

    /** The extension that names localhost and 127.0.0.1. */
    private static final byte[] LOOPBACK_NAMES = hex("301a0603551d110413301182096c6f63616c686f737487047f000001");

    static ThrowawayCertificate make() throws IOException {
        try {
            KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
            generator.initialize(256);
            KeyPair keys = generator.generateKeyPair();
            // A run within a run trusts two of these, which clients tell apart by their names.
            String subject = "pghush exec " + UUID.randomUUID();
            byte[] name =
                    der(SEQUENCE, der(SET, der(SEQUENCE, COMMON_NAME, der(UTF8_STRING, subject.getBytes(UTF_8)))));
            // Tests fake the clock, so it is valid at any time. It ends with its key, which is deleted after the run.
            byte[] validity = der(
                    SEQUENCE,
                    der(UTC_TIME, "700101000000Z".getBytes(UTF_8)),
                    der(GENERALIZED_TIME, "99991231235959Z".getBytes(UTF_8)));
            byte[] content = der(
                    SEQUENCE,
                    VERSION_3,
                    der(INTEGER, new byte[] {1}),
                    ECDSA_WITH_SHA256,
                    name,
                    validity,
                    name,
                    keys.getPublic().getEncoded(),
                    der(EXTENSIONS, der(SEQUENCE, LOOPBACK_NAMES)));
            Signature signature = Signature.getInstance("SHA256withECDSA");
            signature.initSign(keys.getPrivate());
            signature.update(content);
            return new ThrowawayCertificate(
                    pem(
                            "CERTIFICATE",
                            der(SEQUENCE, content, ECDSA_WITH_SHA256, der(BIT_STRING, new byte[1], signature.sign()))),
                    pem("PRIVATE KEY", keys.getPrivate().getEncoded()));
        } catch (GeneralSecurityException e) {
            throw new IOException("this Java cannot make a certificate for the proxy: " + e.getMessage(), e);
        }
    }

    static String pem(String label, byte[] der) {
        return "-----BEGIN %s-----\n%s\n-----END %1$s-----\n"
                .formatted(label, Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der));
    }

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits);
    }
}
