package dev.pghush.core.internal.memory;

/**
 * How many bytes of the heap each part beside the sessions may fill. Together they are about a third of it, so all
 * can be full at once. A limit in the settings holds as well, and in a large heap it is the one that is met first.
 */
public final class HeapShares {
    private static final long PERCENT = Runtime.getRuntime().maxMemory() / 100;

    /** The counters of all event loops, and their meters. More of them would lengthen the collector's pauses. */
    public static final long SERIES = Math.min(6 * PERCENT, 12 << 20);

    /** Attribution's tables on all event loops. */
    public static final long ATTRIBUTION = 4 * PERCENT;

    /** The recent notices, callers and histories of the sites' tallies. */
    public static final long DETAILS = 2 * PERCENT;

    /** The bursts of notices that are under way on all event loops, and the latest floods. */
    public static final long FLOODS = 2 * PERCENT;

    /** The snapshots of the replicas, while they are merged. */
    public static final long PEERS = 3 * PERCENT;

    /** The tables of keys of all rules. */
    public static final long KEYS = 3 * PERCENT;

    /** What limits remember of sites, on each event loop. A loop comes with 13 MiB of heap at least. */
    public static final long SITES = PERCENT / 2;

    /** The statements that were sent lately, on each event loop. */
    public static final long STATEMENTS = PERCENT;

    /** The traffic's tables on all event loops. */
    public static final long TRAFFIC = 5 * PERCENT;

    /** The same under a gate, which has few sessions and no peers. */
    public static final long GATE_TRAFFIC = 25 * PERCENT;

    /** The patterns that stay compiled. */
    public static final long PATTERNS = 2 * PERCENT;

    /** A configuration file while a reload reads it, and the rules that come of it. */
    public static final long RELOAD = 10 * PERCENT;

    /** The admin replies that are not yet sent. */
    public static final long REPLIES = 3 * PERCENT;

    /** The lines that wait for all tails. */
    public static final long TAILS = PERCENT;

    /** The lines that wait for the log's reader. */
    public static final long LOG = PERCENT;

    private HeapShares() {}

    /** How many items of a size fit a share: at least one, and at most {@code wanted}. */
    public static int fit(long share, long bytesEach, int wanted) {
        return (int) Math.min(wanted, Math.max(1, share / bytesEach));
    }
}
