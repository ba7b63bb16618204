package dev.pghush.server.report;

import static java.util.Objects.requireNonNullElse;

import dev.pghush.server.config.StartupSettings;
import java.util.List;

/**
 * The configuration that a replica applies.
 *
 * @param reloadProblems why the latest reload failed; empty if it did not
 * @param withoutFile whether the replica was started with no configuration file
 */
public record InForce(
        List<Route> routes, List<StartupSettings.Pending> pending, List<String> reloadProblems, boolean withoutFile) {
    /** What a snapshot has that was not asked for its configuration. */
    public static final InForce UNASKED = new InForce(List.of(), List.of(), List.of(), false);

    /**
     * A route.
     *
     * @param listen empty if the route was removed and only waits for its sessions to end, as is {@code upstream}
     * @param upstreamFailure why the latest attempt found no working server; empty if it found one
     * @param upstreamFailed when its server's latest outage was first seen, and {@code upstreamRecovered} when its end was; or empty
     * @param rulesSetBy where its list of rules stands: a file and a line, a variable, or the default
     * @param ownRules whether that list is the route's own, and not the top level's
     * @param ruleCount how many rules it has; {@code rules} may have only the first of them
     */
    public record Route(
            String name,
            String listen,
            String upstream,
            String upstreamFailure,
            String upstreamFailed,
            String upstreamRecovered,
            String mode,
            String modeSetBy,
            String rulesSetBy,
            boolean ownRules,
            int sessions,
            Traffic traffic,
            int ruleCount,
            List<Rule> rules,
            List<Mute> mutes) {
        /** A replica of 0.2.0 sends no times. */
        public Route {
            upstreamFailed = requireNonNullElse(upstreamFailed, "");
            upstreamRecovered = requireNonNullElse(upstreamRecovered, "");
        }

        Route withFirstRules(int most) {
            return new Route(
                    name,
                    listen,
                    upstream,
                    upstreamFailure,
                    upstreamFailed,
                    upstreamRecovered,
                    mode,
                    modeSetBy,
                    rulesSetBy,
                    ownRules,
                    sessions,
                    traffic,
                    ruleCount,
                    rules.stream().limit(most).toList(),
                    mutes.stream().limit(most).toList());
        }
    }

    /**
     * A rule and its counts.
     *
     * @param mode the rule's own, which a route that observes overrides
     * @param neverMatches why it can never match; empty if it can
     */
    public record Rule(
            String name,
            String match,
            String action,
            String mode,
            long matched,
            long suppressedBytes,
            long suppressibleBytes,
            String neverMatches) {
        /** A replica of 0.2.0 does not tell. */
        public Rule {
            neverMatches = requireNonNullElse(neverMatches, "");
        }
    }

    /** A mute. */
    public record Mute(String name, String match, String level) {}

    InForce withFirstRules(int most) {
        int each = Math.max(1, most / Math.max(1, routes.size()));
        return new InForce(
                routes.stream().map(route -> route.withFirstRules(each)).toList(),
                pending,
                reloadProblems,
                withoutFile);
    }
}
