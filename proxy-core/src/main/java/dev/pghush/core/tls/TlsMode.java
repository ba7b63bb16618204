package dev.pghush.core.tls;

/** How the upstream leg is encrypted. Each mode means what that {@code sslmode} means in libpq. */
public enum TlsMode {
    DISABLE,
    PREFER,
    REQUIRE,
    VERIFY_CA,
    VERIFY_FULL
}
