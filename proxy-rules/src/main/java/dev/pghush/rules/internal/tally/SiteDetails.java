package dev.pghush.rules.internal.tally;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNullElse;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.rules.Example;
import dev.pghush.rules.Mode;
import dev.pghush.rules.internal.engine.Engine;
import dev.pghush.rules.internal.engine.Trace;
import io.netty.util.NetUtil;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What is known of a site beyond its counts, in a form that can be added up.
 *
 * @param recent its latest kept notice, or none
 * @param moreCalls whether it was also reached in ways that are not among {@code calls}
 * @param history its bytes in each step of {@link #STEP_SECONDS}, the present one first
 */
public record SiteDetails(
        String siteId,
        List<Recent> recent,
        List<Call> calls,
        boolean moreCalls,
        List<Long> history,
        List<Ruling> rulings) {
    /** How long a step of the history is. */
    public static final int STEP_SECONDS = 5;

    /** How many steps a history has. */
    public static final int STEPS = 120;

    static final int MAX_RULINGS = 20;
    private static final int MAX_CALLS = 20;

    /** A notice with its data. {@code shortened} says whether a text was too long, and so ends in a mark. */
    public record Recent(
            String time,
            String severity,
            String sqlstate,
            String message,
            String detail,
            String context,
            Map<String, String> fields,
            boolean shortened,
            int bytes,
            String route,
            String user,
            String database,
            String application,
            int pid,
            String client,
            String replica) {
        /** A replica of 0.2.0 sends no further fields. */
        public Recent {
            fields = requireNonNullElse(fields, Map.of());
        }

        static Recent of(
                Example notice, Map<String, String> fields, boolean shortened, int pid, Instant time, String replica) {
            SessionIdentity who = notice.identity();
            return new Recent(
                    time.toString(),
                    notice.severity().label(),
                    notice.texts().getOrDefault(Field.SQLSTATE, ""),
                    notice.texts().getOrDefault(Field.MESSAGE, ""),
                    notice.texts().getOrDefault(Field.DETAIL, ""),
                    notice.texts().getOrDefault(Field.CONTEXT, ""),
                    fields,
                    shortened,
                    notice.wireBytes(),
                    who.route(),
                    who.user(),
                    who.database(),
                    who.application(),
                    pid,
                    NetUtil.toAddressString(who.client()),
                    replica);
        }
    }

    /** The rules in force that match the site's recent notice to some sessions, in the order in which they judge it. */
    public record Ruling(String route, String user, String database, String application, List<Step> rules) {
        static Ruling of(Example notice, long site, Engine engine) {
            SessionIdentity who = notice.identity();
            return new Ruling(
                    who.route(),
                    who.user(),
                    who.database(),
                    who.application(),
                    engine.trace(notice, notice, site).steps().stream()
                            .limit(MAX_RULINGS)
                            .map(step -> new Step(
                                    step.rule().name(),
                                    step.result() == Trace.Result.UNDECIDED
                                            ? "left alone, since the steps for one notice ran out"
                                            : step.rule().action().toString(),
                                    engine.rules().mode() == Mode.OBSERVE
                                            || step.rule().mode() == Mode.OBSERVE))
                            .toList());
        }
    }

    /** A rule that matches. It is {@code observing} if it or its route only observes. */
    public record Step(String name, String action, boolean observing) {}

    /**
     * One way in which a site was reached.
     *
     * @param callers the functions that led to it with their lines, the nearest first
     * @param statement the SQL that was running, without its literals
     */
    public record Call(List<String> callers, String statement) {}

    /** Nothing. */
    public static SiteDetails none(String siteId) {
        return new SiteDetails(siteId, List.of(), List.of(), false, List.of(), List.of());
    }

    /** What two tallies or two replicas know together. */
    public SiteDetails plus(SiteDetails other) {
        List<Call> allCalls =
                Stream.concat(calls.stream(), other.calls.stream()).distinct().toList();
        return new SiteDetails(
                siteId,
                Stream.concat(recent.stream(), other.recent.stream())
                        .max(comparing(each -> Instant.parse(each.time)))
                        .stream()
                        .toList(),
                allCalls.stream().limit(MAX_CALLS).toList(),
                moreCalls || other.moreCalls || allCalls.size() > MAX_CALLS,
                IntStream.range(0, STEPS)
                        .mapToObj(age -> bytesAt(age) + other.bytesAt(age))
                        .toList(),
                oneOfEachFirst(
                                Stream.concat(rulings.stream(), other.rulings.stream())
                                        .distinct()
                                        .toList(),
                                Ruling::rules)
                        .stream()
                        .limit(MAX_RULINGS)
                        .toList());
    }

    /** Moves the first of each kind to the front, so that a list which is cut short still shows all kinds. */
    static <T> List<T> oneOfEachFirst(List<T> all, Function<T, ?> kind) {
        Set<Object> seen = new HashSet<>();
        List<T> first = new ArrayList<>();
        List<T> rest = new ArrayList<>();
        all.forEach(each -> (seen.add(kind.apply(each)) ? first : rest).add(each));
        first.addAll(rest);
        return first;
    }

    private long bytesAt(int age) {
        return age < history.size() ? history.get(age) : 0;
    }
}
