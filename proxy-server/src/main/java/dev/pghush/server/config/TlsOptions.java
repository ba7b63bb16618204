package dev.pghush.server.config;

import dev.pghush.core.tls.KeyFiles;
import dev.pghush.core.tls.TlsMode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads the options for TLS as libpq and pgjdbc do, and those that node-postgres, asyncpg and Prisma have added. */
final class TlsOptions {
    /** What the proxy cannot do: each option with a pattern for the values that ask for it. */
    private static final Map<String, String> UNSUPPORTED = new TreeMap<>(Map.ofEntries(
            Map.entry("sslcrl", ".*"),
            Map.entry("sslcrldir", ".*"),
            Map.entry("checkcertificaterevocation", "true"),
            Map.entry("sslpassword", ".*"),
            Map.entry("sslidentity", ".*"),
            Map.entry("sslsni", "0"),
            Map.entry("sslcertmode", "require"),
            Map.entry("ssl_min_protocol_version", "TLSv1\\.3"),
            Map.entry("ssl_max_protocol_version", "TLSv1(\\.[12])?"),
            Map.entry("sslhostnameverifier", ".*"),
            Map.entry("sslfactory", "(?!org\\.postgresql\\.ssl\\.(LibPQ|NonValidating|DefaultJavaSSL)Factory$).*")));

    /** The same, whether or not there is TLS. */
    private static final Map<String, String> UNSUPPORTED_IN_CLEAR =
            new TreeMap<>(Map.of("gssencmode", "require", "requirepeer", ".*", "socketfactory", ".*"));

    private final Map<String, String> options;
    private final boolean jdbc;
    private final Optional<Path> keyFolder;

    TlsOptions(Map<String, String> options, boolean jdbc, Optional<Path> keyFolder) {
        this.options = options;
        this.jdbc = jdbc;
        this.keyFolder = keyFolder;
    }

    TlsDemand demand() {
        refuse(UNSUPPORTED_IN_CLEAR);
        TlsMode mode = mode();
        boolean binding = is("channel_binding", "require");
        if (options.containsKey("channel_binding") && !is("channel_binding", "disable|prefer|require")) {
            throw new IllegalArgumentException("channel_binding must be disable, prefer or require");
        } else if (mode == TlsMode.DISABLE && binding) {
            throw new IllegalArgumentException("channel_binding=require needs TLS, and sslmode is disable");
        } else if (mode == TlsMode.DISABLE) {
            return new TlsDemand(mode, null, false, null, false);
        }
        refuse(UNSUPPORTED);
        boolean system = is("sslrootcert", "system") || is("sslfactory", ".*DefaultJavaSSLFactory");
        // Binding shows that nobody stands between client and server. Without it, only the certificate and its name do.
        if (binding || system || is("sslaccept", "strict")) {
            mode = TlsMode.VERIFY_FULL;
        }
        return new TlsDemand(mode, system ? null : ca(mode), system, keys(), binding);
    }

    private @Nullable TlsMode mode() {
        String implied = is("requiressl", "1") || is("sslnegotiation", "direct") ? "require" : "";
        String word = options.getOrDefault("sslmode", options.getOrDefault("ssl", implied));
        TlsMode mode = switch (word.toLowerCase(Locale.ROOT).replaceAll("[-_]", "")) {
            case "", "false", "0" -> null;
            case "disable" -> TlsMode.DISABLE;
            // Both end with the same servers, and prefer is the safer.
            case "allow", "prefer" -> TlsMode.PREFER;
            case "require", "noverify" -> TlsMode.REQUIRE;
            case "true", "1" -> jdbc ? TlsMode.VERIFY_FULL : TlsMode.REQUIRE;
            case "verifyca" -> TlsMode.VERIFY_CA;
            case "verifyfull" -> TlsMode.VERIFY_FULL;
            default ->
                throw new IllegalArgumentException(
                        "sslmode must be disable, allow, prefer, require, verify-ca or verify-full");
        };
        return verifies(mode) && is("sslfactory", ".*NonValidatingFactory") ? TlsMode.REQUIRE : mode;
    }

    /** At require, libpq checks the chain if it has a CA, and pgjdbc never does. */
    private @Nullable Path ca(@Nullable TlsMode mode) {
        if (!verifies(mode) && (jdbc || is("sslmode", "no-verify"))) {
            return null;
        } else if (prismasCa()) {
            return file("sslcert", "").orElse(null);
        }
        // A default CA that does not fit would only turn prefer into clear text.
        return verifies(mode) || mode == TlsMode.REQUIRE || options.containsKey("sslrootcert")
                ? file("sslrootcert", "root.crt").orElse(null)
                : null;
    }

    private @Nullable KeyFiles keys() {
        Optional<Path> certificate = file("sslcert", "postgresql.crt");
        Optional<Path> key = file("sslkey", jdbc ? "postgresql.pk8" : "postgresql.key");
        if (is("sslkey", ".*\\.(p12|pfx)")) {
            throw new IllegalArgumentException(
                    "an sslkey in PKCS#12 is not supported; give sslcert and sslkey as PEM files");
        } else if (is("sslcertmode", "disable") || prismasCa()) {
            return null;
        } else if (options.containsKey("sslcert") && key.isEmpty()) {
            throw new IllegalArgumentException("sslcert needs sslkey beside it");
        }
        return certificate.isPresent() && key.isPresent() ? new KeyFiles(certificate.get(), key.get()) : null;
    }

    /** To Prisma, which alone has sslaccept, sslcert is the server's CA. */
    private boolean prismasCa() {
        return options.containsKey("sslaccept") && options.containsKey("sslcert") && !options.containsKey("sslkey");
    }

    private Optional<Path> file(String option, String usualName) {
        return Optional.ofNullable(options.get(option))
                .map(name -> Path.of(name).toAbsolutePath().normalize())
                .or(() -> keyFolder.map(folder -> folder.resolve(usualName)).filter(Files::isRegularFile));
    }

    private void refuse(Map<String, String> unsupported) {
        unsupported.forEach((option, values) -> {
            if (is(option, values)) {
                throw new IllegalArgumentException(
                        "the proxy cannot honour " + option + "; leave it out to go on without");
            }
        });
    }

    private boolean is(String option, String pattern) {
        return options.containsKey(option) && options.get(option).matches("(?is)" + pattern);
    }

    private static boolean verifies(@Nullable TlsMode mode) {
        return mode == TlsMode.VERIFY_CA || mode == TlsMode.VERIFY_FULL;
    }
}
