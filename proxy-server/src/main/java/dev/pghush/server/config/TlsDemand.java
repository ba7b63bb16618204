package dev.pghush.server.config;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.tls.KeyFiles;
import dev.pghush.core.tls.TlsMode;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What a connection string asks of the leg to the server.
 *
 * @param mode null if it does not say
 * @param systemRoots whether it names the public CAs
 * @param binding whether it requires SCRAM's channel binding
 */
public record TlsDemand(
        @Nullable TlsMode mode,
        @Nullable Path ca,
        boolean systemRoots,
        @Nullable KeyFiles keys,
        boolean binding) {
    /** That of a string that says nothing about TLS. */
    public static final TlsDemand NONE = new TlsDemand(null, null, false, null, false);

    /** Whether a connection in clear would fall short of it. */
    public boolean requiresTls() {
        return mode != null && mode.compareTo(TlsMode.REQUIRE) >= 0;
    }

    /**
     * What satisfies both this and another. A wish for no TLS is no demand, so only this one's counts.
     *
     * @throws IllegalArgumentException if one connection cannot
     */
    public TlsDemand and(TlsDemand other) {
        if (differ(ca, other.ca) || (systemRoots && other.ca != null) || (ca != null && other.systemRoots)) {
            throw new IllegalArgumentException("it trusts another CA than the proxy does");
        } else if (differ(keys, other.keys)) {
            throw new IllegalArgumentException("it has another client certificate than the proxy has");
        }
        boolean stricter = other.mode != null && other.mode.compareTo(requireNonNullElse(mode, TlsMode.DISABLE)) > 0;
        return new TlsDemand(
                stricter ? other.mode : mode,
                ca != null ? ca : other.ca,
                systemRoots || other.systemRoots,
                keys != null ? keys : other.keys,
                binding || other.binding);
    }

    private static boolean differ(@Nullable Object one, @Nullable Object other) {
        return one != null && other != null && !one.equals(other);
    }
}
