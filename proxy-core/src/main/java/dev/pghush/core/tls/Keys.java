package dev.pghush.core.tls;

import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.PublicKey;
import java.security.cert.X509Certificate;
import java.security.interfaces.ECPublicKey;
import java.security.spec.ECGenParameterSpec;
import java.util.Set;

/** Which kinds of key TLS can use here, and with which provider. */
final class Keys {
    static final String SUPPORTED = "RSA, RSA-PSS, Ed25519, Ed448, or EC on P-256, P-384 or P-521";

    private static final Set<String> USUAL = Set.of("RSA", "P-256", "P-384");
    private static final Set<String> JDK_ONLY = Set.of("RSASSA-PSS", "EdDSA", "Ed25519", "Ed448", "P-521");

    private Keys() {}

    /** Whether BoringSSL, as Netty sets it up, both makes and checks signatures of this certificate's key. */
    static boolean usual(X509Certificate certificate) {
        return USUAL.contains(kind(certificate.getPublicKey()));
    }

    /** Whether BoringSSL or the JDK does. */
    static boolean supported(X509Certificate certificate) {
        return usual(certificate) || JDK_ONLY.contains(kind(certificate.getPublicKey()));
    }

    private static String kind(PublicKey key) {
        if (!(key instanceof ECPublicKey ec)) {
            return key.getAlgorithm();
        }
        try {
            AlgorithmParameters curve = AlgorithmParameters.getInstance("EC");
            curve.init(ec.getParams());
            return switch (curve.getParameterSpec(ECGenParameterSpec.class).getName()) {
                case "1.2.840.10045.3.1.7", "secp256r1" -> "P-256";
                case "1.3.132.0.34", "secp384r1" -> "P-384";
                case "1.3.132.0.35", "secp521r1" -> "P-521";
                default -> "another curve";
            };
        } catch (GeneralSecurityException unnamed) {
            return "another curve";
        }
    }
}
