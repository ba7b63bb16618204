package dev.pghush.server.report;

import static java.util.Comparator.comparing;

import dev.pghush.core.policy.Field;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.rules.Example;
import dev.pghush.rules.Mode;
import dev.pghush.rules.internal.detail.GroupDetails;
import dev.pghush.rules.internal.engine.Engine;
import dev.pghush.rules.internal.engine.Trace;
import dev.pghush.rules.internal.site.SiteIds;
import io.netty.util.NetUtil;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What is known of a site beyond its counts, in a form that can be added up.
 *
 * @param recent its latest kept notice, or none
 * @param moreCalls whether it was also reached in ways that are not among {@code calls}
 * @param history its bytes in each step of {@link GroupDetails#STEP_SECONDS}, the present one first
 */
public record SiteDetails(
        String siteId,
        List<Recent> recent,
        List<GroupDetails.Call> calls,
        boolean moreCalls,
        List<Long> history,
        List<Ruling> rulings) {
    private static final int MAX_CALLS = 20;
    private static final int MAX_RULINGS = 20;

    /** A notice with its data. {@code shortened} says whether a text was too long, and so ends in a mark. */
    public record Recent(
            String time,
            String severity,
            String sqlstate,
            String message,
            String detail,
            String context,
            boolean shortened,
            int bytes,
            String route,
            String user,
            String database,
            String application,
            int pid,
            String client,
            String replica) {
        private static Recent of(GroupDetails.Recent kept, Moment now, String replica) {
            Example notice = kept.notice();
            SessionIdentity who = notice.identity();
            return new Recent(
                    now.instantOf(kept.time()).toString(),
                    notice.severity().label(),
                    notice.texts().getOrDefault(Field.SQLSTATE, ""),
                    notice.texts().getOrDefault(Field.MESSAGE, ""),
                    notice.texts().getOrDefault(Field.DETAIL, ""),
                    notice.texts().getOrDefault(Field.CONTEXT, ""),
                    kept.shortened(),
                    notice.wireBytes(),
                    who.route(),
                    who.user(),
                    who.database(),
                    who.application(),
                    kept.pid(),
                    NetUtil.toAddressString(who.client()),
                    replica);
        }
    }

    /** The rules in force that match the site's recent notice to some sessions, in the order in which they judge it. */
    public record Ruling(String route, String user, String database, String application, List<Step> rules) {
        private static Ruling of(Example notice, long site, Engine engine) {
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
     * The details of a site on one replica.
     *
     * @param groups the largest first
     * @param rules gives those of a route, if it is still there
     */
    public static SiteDetails of(
            String siteId,
            List<GroupDetails> groups,
            Function<String, Optional<Engine>> rules,
            Moment now,
            String replica) {
        SiteDetails sum = none(siteId);
        for (int i = 0; i < groups.size(); i++) {
            GroupDetails group = groups.get(i);
            Optional<GroupDetails.Recent> kept = Optional.ofNullable(group.recent());
            // Trying the rules is the costly part, so only the largest groups get it.
            Optional<Ruling> ruling = i >= MAX_RULINGS
                    ? Optional.empty()
                    : kept.map(GroupDetails.Recent::notice)
                            .flatMap(notice -> rules.apply(notice.identity().route())
                                    .map(engine -> Ruling.of(notice, SiteIds.parse(siteId), engine)));
            sum = sum.plus(new SiteDetails(
                    siteId,
                    kept.map(each -> Recent.of(each, now, replica)).stream().toList(),
                    group.calls(),
                    group.moreCalls(),
                    group.history(),
                    ruling.stream().toList()));
        }
        return sum;
    }

    static SiteDetails none(String siteId) {
        return new SiteDetails(siteId, List.of(), List.of(), false, List.of(), List.of());
    }

    SiteDetails plus(SiteDetails other) {
        List<GroupDetails.Call> allCalls =
                Stream.concat(calls.stream(), other.calls.stream()).distinct().toList();
        return new SiteDetails(
                siteId,
                Stream.concat(recent.stream(), other.recent.stream())
                        .max(comparing(each -> Instant.parse(each.time)))
                        .stream()
                        .toList(),
                allCalls.stream().limit(MAX_CALLS).toList(),
                moreCalls || other.moreCalls || allCalls.size() > MAX_CALLS,
                IntStream.range(0, GroupDetails.STEPS)
                        .mapToObj(age -> bytesAt(age) + other.bytesAt(age))
                        .toList(),
                Stream.concat(rulings.stream(), other.rulings.stream())
                        .distinct()
                        .limit(MAX_RULINGS)
                        .toList());
    }

    private long bytesAt(int age) {
        return age < history.size() ? history.get(age) : 0;
    }
}
