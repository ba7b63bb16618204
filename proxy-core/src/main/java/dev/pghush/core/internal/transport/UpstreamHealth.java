package dev.pghush.core.internal.transport;

import java.time.Instant;
import java.time.temporal.ChronoUnit;

/**
 * What is known of a server's latest outage.
 *
 * @param failure why the latest attempt found no working server; empty if it found one
 * @param failed when the first attempt of that outage failed; empty if there has been none
 * @param recovered when an attempt succeeded again; empty until then
 */
public record UpstreamHealth(String failure, String failed, String recovered) {
    /** No attempt has failed. */
    public static final UpstreamHealth FLAWLESS = new UpstreamHealth("", "", "");

    boolean failing() {
        return !failure.isEmpty();
    }

    UpstreamHealth afterFailure(String why) {
        return new UpstreamHealth(why, failing() ? failed : now(), "");
    }

    UpstreamHealth afterSuccess() {
        return failing() ? new UpstreamHealth("", failed, now()) : this;
    }

    private static String now() {
        return Instant.now().truncatedTo(ChronoUnit.MILLIS).toString();
    }
}
