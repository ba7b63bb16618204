package dev.pghush.server.config;

import dev.pghush.core.transport.Address;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.match.Match;
import dev.pghush.rules.match.MatchKey;
import dev.pghush.rules.text.Glob;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The settings that a reload applies.
 *
 * @param routes at least one
 * @param routed whether the file lists routes. If not, the top level is the one route, and no metric names it.
 * @param rules those of the top level
 */
public record LiveSettings(
        List<RouteSettings> routes,
        boolean routed,
        RuleSet rules,
        @Nullable Path tokenFile,
        boolean trustLoopback,
        List<Address.Tcp> peers,
        double costPerGb,
        int connections,
        Duration handshakeTimeout,
        Shutdown shutdown,
        String logLevel,
        LogFormat logFormat) {
    /** What a shutdown waits for. */
    public enum WaitFor {
        TRANSACTIONS,
        SESSIONS
    }

    /** What follows SIGTERM. */
    public record Shutdown(Duration delay, Duration drainTimeout, WaitFor waitFor) {}

    /** The route of a name. */
    public Optional<RouteSettings> route(String name) {
        return routes.stream().filter(route -> route.name().equals(name)).findFirst();
    }

    /** The rules for the sessions of a route, or those of the top level if there is no such route. */
    public RuleSet rules(String route) {
        return route(route).map(RouteSettings::rules).orElse(rules);
    }

    /** Whether a route has a list of rules that is not the top level's. */
    @SuppressWarnings("ReferenceEquality") // An inherited list is the very same one.
    public boolean hasOwnRules(RouteSettings route) {
        return route.rules().rules() != rules.rules();
    }

    /** The same for mutes. */
    @SuppressWarnings("ReferenceEquality")
    public boolean hasOwnMutes(RouteSettings route) {
        return route.rules().mutes() != rules.mutes();
    }

    /** A sentence for each {@code match.route} that fits no route which has its rule or mute, as after a renaming. */
    public List<String> routeWarnings() {
        Map<String, Boolean> used = new LinkedHashMap<>();
        for (RouteSettings route : routes) {
            BiConsumer<String, Match> note = (entry, match) -> match.terms()
                    .getOrDefault(MatchKey.ROUTE, List.of())
                    .forEach(glob -> used.merge(
                            entry + " has match.route = " + glob + ", which fits no route that uses it",
                            new Glob(glob.toString()).matches(route.name()),
                            Boolean::logicalOr));
            route.rules().rules().forEach(rule -> note.accept("rule \"" + rule.name() + "\"", rule.match()));
            route.rules().mutes().forEach(mute -> note.accept("mute \"" + mute.name() + "\"", mute.match()));
        }
        return used.entrySet().stream()
                .filter(each -> !each.getValue())
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Each set of rules that differs from the others, with the words that say whose it is, such as {@code route a: }. */
    public Map<String, RuleSet> ruleSets() {
        Map<String, RuleSet> sets = new LinkedHashMap<>();
        for (RouteSettings route : routes) {
            sets.put(route.rules().equals(rules) ? "" : "route " + route.name() + ": ", route.rules());
        }
        return sets;
    }
}
