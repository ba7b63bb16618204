package dev.pghush.rules.internal.mute;

import dev.pghush.core.internal.mute.Pooler;
import dev.pghush.core.internal.mute.SampleRole;
import dev.pghush.core.internal.mute.WatchedMute;
import dev.pghush.rules.Mute;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A mute in force on one route: whether it holds, and what it may claim to have saved. The server does not report
 * {@code client_min_messages}, so only a notice that reaches a muted session shows that a mute does not hold.
 */
public final class LiveMute implements WatchedMute {
    /** Why a mute claims no saving. */
    public enum Problem {
        REFUSED("does not hold: the upstream refuses it, as many poolers do, so sessions go unmuted"),
        IGNORED(
                "does not hold: muted sessions were sent notices below its level, and a pooler stands in between, which probably ignores it"),
        OVERRIDDEN(
                "does not always hold: muted sessions were sent notices below its level, probably because a function sets client_min_messages"),
        UNPROVEN(
                "is unproven: a pooler stands in between, which may ignore it, and the sample is still too small to tell");

        private final String words;

        Problem(String words) {
            this.words = words;
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(LiveMute.class);

    /** From this share of the estimate on, what has leaked is no exception, and the rest may be the sample's error. */
    private static final double LARGE_LEAK = 0.1;

    private final Mute mute;
    private final Pooler pooler;
    private final @Nullable Sampler sampler;
    private final LongAdder leakedBytes = new LongAdder();
    private final AtomicBoolean leakLogged = new AtomicBoolean();
    private volatile boolean ignored;
    private long highestEstimate;

    /** Begins with no session. */
    public LiveMute(Mute mute, Pooler pooler, Random random) {
        this.mute = mute;
        this.pooler = pooler;
        sampler = mute.sample() > 0 ? new Sampler(mute.name(), mute.sample(), random) : null;
    }

    /** The mute's name. */
    public String name() {
        return mute.name();
    }

    @Override
    public Optional<SampleRole> joinSample() {
        return ignored || pooler.refuses()
                ? Optional.empty()
                : Optional.ofNullable(sampler).map(Sampler::join);
    }

    @Override
    public void leaked(int bytes) {
        leakedBytes.add(bytes);
        if (!ignored && pooler.seen()) {
            ignored = true;
        }
        if (!leakLogged.get() && !leakLogged.getAndSet(true)) {
            LOG.warn("Mute \"{}\" {}", name(), explain(ignored ? Problem.IGNORED : Problem.OVERRIDDEN));
        }
    }

    @Override
    public boolean ignored() {
        return ignored;
    }

    /** What keeps it from claiming a saving. */
    public Optional<Problem> problem() {
        return problem(sampler == null ? SampleSums.NONE : sampler.sums());
    }

    /** The rest of a sentence that begins with the mute, and the cure if there is one. */
    public String explain(Problem problem) {
        return problem.words + "."
                + (problem == Problem.REFUSED || problem == Problem.IGNORED
                        ? " Use ALTER ROLE ... SET client_min_messages = "
                                + mute.level().label() + ", or connect past the pooler."
                        : "");
    }

    /** Its sample, less what has leaked. There is none while it has a problem. */
    public Optional<SampleSums> sums() {
        return Optional.ofNullable(sampler)
                .map(Sampler::sums)
                .filter(sums -> problem(sums).isEmpty())
                .map(sums -> sums.less(leakedBytes.sum()));
    }

    /** The estimate for a counter, if it has a sample. A counter must never fall, so this waits for an estimate that has. */
    public synchronized Optional<Long> risingEstimate() {
        highestEstimate =
                Math.max(highestEstimate, sums().map(SampleSums::estimate).orElse(0L));
        return sampler == null ? Optional.empty() : Optional.of(highestEstimate);
    }

    private Optional<Problem> problem(SampleSums sums) {
        if (pooler.refuses()) {
            return Optional.of(Problem.REFUSED);
        } else if (ignored) {
            return Optional.of(Problem.IGNORED);
        } else if (leakedBytes.sum() > LARGE_LEAK * sums.estimate()) {
            return Optional.of(Problem.OVERRIDDEN);
        }
        // With few sessions, the muted ones may be silent only because they have raised nothing.
        return sampler != null && pooler.seen() && sums.tooSmall() ? Optional.of(Problem.UNPROVEN) : Optional.empty();
    }
}
