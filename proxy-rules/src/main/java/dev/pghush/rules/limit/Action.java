package dev.pghush.rules.limit;

import dev.pghush.rules.match.Subject;
import dev.pghush.rules.syntax.Rate;
import dev.pghush.rules.syntax.Units;
import dev.pghush.rules.syntax.Words;
import java.time.Duration;
import java.util.function.Supplier;

/** What a rule lets through of the notices that it matches. */
public sealed interface Action {
    /**
     * Makes the action's shared state.
     *
     * @param keys how many keys that state may hold
     * @return what gives each session its gate
     */
    Supplier<Gate> start(int keys);

    /** Whether a gate holds something of its session's. If not, all sessions may use the same one. */
    default boolean perSession() {
        return false;
    }

    /** All. */
    record Pass() implements Action {
        @Override
        public Supplier<Gate> start(int keys) {
            return () -> (subject, now) -> true;
        }

        @Override
        public String toString() {
            return "pass";
        }
    }

    /** None. */
    record Drop() implements Action {
        @Override
        public Supplier<Gate> start(int keys) {
            return () -> (subject, now) -> false;
        }

        @Override
        public String toString() {
            return "drop";
        }
    }

    /**
     * What fits a rate, after a burst.
     *
     * @param eachSite whether each site has the limit to itself
     * @param spare how many notices of a statement pass from each site even when the limit is used up
     */
    record RateLimit(Rate rate, long burst, Scope per, boolean eachSite, int spare) implements Action {
        /** One limit for all sites, with nothing spare. */
        public RateLimit(Rate rate, long burst, Scope per) {
            this(rate, burst, per, false, 0);
        }

        @Override
        public Supplier<Gate> start(int keys) {
            return Limits.start(new Gcra(rate.nanosEach(), burst, rate.inBytes()), per, eachSite, spare, keys);
        }

        @Override
        public boolean perSession() {
            return !per.shared() || eachSite || spare > 0;
        }

        @Override
        public String toString() {
            return "rate-limit to " + rate + " per " + Words.of(per) + ", burst "
                    + (rate.inBytes() ? Units.written((double) burst) : burst) + Limits.describe(eachSite, spare);
        }
    }

    /** The first so many. {@code eachSite} and {@code spare} are as in {@link RateLimit}. */
    record First(int count, Scope per, boolean eachSite, int spare) implements Action {
        /** One limit for all sites, with nothing spare. */
        public First(int count, Scope per) {
            this(count, per, false, 0);
        }

        @Override
        public Supplier<Gate> start(int keys) {
            return Limits.start(new Quota(count), per, eachSite, spare, keys);
        }

        @Override
        public boolean perSession() {
            return !per.shared() || eachSite || spare > 0;
        }

        @Override
        public String toString() {
            return "first " + count + " per " + Words.of(per) + Limits.describe(eachSite, spare);
        }
    }

    /** The first of each kind in a window. */
    record Dedupe(By by, Duration window, Scope per) implements Action {
        /** What makes two messages of one severity and SQLSTATE the same kind. */
        public enum By {
            TEXT,
            TEMPLATE,
            SITE
        }

        @Override
        public Supplier<Gate> start(int keys) {
            return new RecentKinds(this, keys);
        }

        @Override
        public boolean perSession() {
            return !per.shared();
        }

        @Override
        public String toString() {
            return "dedupe by " + Words.of(by) + " per " + Words.of(per);
        }
    }

    /** The first of a session, and then every Nth. */
    record Sample(int oneIn) implements Action {
        @Override
        public Supplier<Gate> start(int keys) {
            return () -> new Gate() {
                private long seen;

                @Override
                public boolean admit(Subject subject, long now) {
                    return seen++ % oneIn == 0;
                }
            };
        }

        @Override
        public boolean perSession() {
            return true;
        }

        @Override
        public String toString() {
            return "sample one in " + oneIn;
        }
    }
}
