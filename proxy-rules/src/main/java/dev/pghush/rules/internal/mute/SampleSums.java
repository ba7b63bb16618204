package dev.pghush.rules.internal.mute;

/**
 * What the sample of a mute has shown, in a form that can be added up over routes and replicas.
 *
 * <p>The estimate is a ratio estimate over clusters: the sampled sessions' bytes for each request, times the muted
 * sessions' requests. The sessions are what is drawn, so its error comes from how much they differ from each other.
 *
 * @param sessions how many sampled sessions have made a request
 * @param requests theirs, and {@code bytes} what the proxy dropped of them
 * @param requestsSquared the sum over those sessions of the square of each one's requests, and so on for the next two
 */
public record SampleSums(
        long sessions,
        long requests,
        long bytes,
        double requestsSquared,
        double requestsTimesBytes,
        double bytesSquared,
        long mutedRequests) {
    /** No session. */
    public static final SampleSums NONE = new SampleSums(0, 0, 0, 0, 0, 0, 0);

    /** Student's factor for 95%, at the fewest sessions for which an error is stated. */
    private static final double STANDARD_ERRORS = 2.05;

    /**
     * A sample cannot show a kind of session that it has missed. By the rule of three, n sessions miss a kind that makes up
     * 3/n of all. The error allows for such a kind with ten times the bytes, which adds 9 times that share.
     */
    private static final double MISSED_KIND = 3 * 9;

    /** Both together. */
    public SampleSums plus(SampleSums other) {
        return new SampleSums(
                sessions + other.sessions,
                requests + other.requests,
                bytes + other.bytes,
                requestsSquared + other.requestsSquared,
                requestsTimesBytes + other.requestsTimesBytes,
                bytesSquared + other.bytesSquared,
                mutedRequests + other.mutedRequests);
    }

    /** The same, without as many muted requests as stand for some bytes that were sent after all. */
    SampleSums less(long sentBytes) {
        long unmuted = bytes == 0 ? 0 : Math.min(mutedRequests, (long) Math.ceil(sentBytes / bytesForEachRequest()));
        return plus(new SampleSums(0, 0, 0, 0, 0, 0, -unmuted));
    }

    /** The bytes that the muted sessions were not sent. */
    public long estimate() {
        return Math.round(bytesForEachRequest() * mutedRequests);
    }

    /** Whether the error could be larger than the estimate itself. */
    public boolean tooSmall() {
        return relativeError() >= 1;
    }

    /** How far the truth may be from the estimate, as a share of it, in 19 cases of 20. It is 1 at most. */
    public double relativeError() {
        if (sessions < 2 || requests == 0) {
            return 1;
        }
        double ratio = bytesForEachRequest();
        double scatter = Math.max(0, bytesSquared - 2 * ratio * requestsTimesBytes + ratio * ratio * requestsSquared);
        double seen = bytes == 0 ? 0 : Math.sqrt(scatter * sessions / (sessions - 1)) / bytes;
        // Kish's effective size: a few busy sessions among idle ones count as those few.
        double effectiveSessions = (double) requests * requests / requestsSquared;
        return Math.min(1, Math.hypot(STANDARD_ERRORS * seen, MISSED_KIND / effectiveSessions));
    }

    private double bytesForEachRequest() {
        return requests == 0 ? 0 : (double) bytes / requests;
    }
}
