package dev.pghush.rules.internal.mute;

import dev.pghush.core.internal.mute.SampleRole;
import java.util.Random;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAdder;

/**
 * Draws one session from each run of so many, and adds up what the sessions report. The first session of all is drawn.
 * In later runs the place is random, because a caller that opens its links in one order would else give the same ones.
 */
public final class Sampler {
    private final String mute;
    private final int oneIn;
    private final Random random;

    private final LongAdder sessions = new LongAdder();
    private final LongAdder requests = new LongAdder();
    private final LongAdder bytes = new LongAdder();
    private final DoubleAdder requestsSquared = new DoubleAdder();
    private final DoubleAdder requestsTimesBytes = new DoubleAdder();
    private final DoubleAdder bytesSquared = new DoubleAdder();
    private final LongAdder mutedRequests = new LongAdder();

    private int place;
    private int drawnPlace;

    /** Begins with no session. */
    public Sampler(String mute, int oneIn, Random random) {
        this.mute = mute;
        this.oneIn = oneIn;
        this.random = random;
    }

    /** The part of the next session. */
    public synchronized SampleRole join() {
        Member member = new Member(place == drawnPlace);
        if (++place == oneIn) {
            place = 0;
            drawnPlace = random.nextInt(oneIn);
        }
        return member;
    }

    /** What the sessions have reported so far. */
    public SampleSums sums() {
        return new SampleSums(
                sessions.sum(),
                requests.sum(),
                bytes.sum(),
                requestsSquared.sum(),
                requestsTimesBytes.sum(),
                bytesSquared.sum(),
                mutedRequests.sum());
    }

    private final class Member implements SampleRole {
        private final boolean sampled;
        private double ownRequests;
        private double ownBytes;

        Member(boolean sampled) {
            this.sampled = sampled;
        }

        @Override
        public String mute() {
            return mute;
        }

        @Override
        public boolean sampled() {
            return sampled;
        }

        @Override
        public void answered(long droppedBytes) {
            if (!sampled) {
                mutedRequests.increment();
                return;
            }
            // Each sum of squares grows by what this session's square does.
            sessions.add(ownRequests == 0 ? 1 : 0);
            requestsSquared.add(2 * ownRequests + 1);
            requestsTimesBytes.add(ownBytes + (ownRequests + 1) * droppedBytes);
            bytesSquared.add((2 * ownBytes + droppedBytes) * droppedBytes);
            requests.increment();
            bytes.add(droppedBytes);
            ownRequests++;
            ownBytes += droppedBytes;
        }
    }
}
