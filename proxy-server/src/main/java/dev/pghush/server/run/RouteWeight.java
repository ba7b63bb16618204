package dev.pghush.server.run;

import dev.pghush.rules.Rule;
import dev.pghush.rules.RuleSet;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** How much of the heap routes take. The constants are measured figures, rounded up. */
final class RouteWeight {
    /** A route's listener and meters, and its counters on each loop. */
    private static final int ROUTE_BYTES = 32 * 1024;

    private static final int LOOP_BYTES = 6 * 1024;

    /** A rule's state and meters, which each route has for itself. */
    private static final int STATE_BYTES = 1400;

    /** A rule as it was read, with the index of its patterns. */
    private static final int RULE_BYTES = 1024;

    private static final int LETTER_BYTES = 4;

    private RouteWeight() {}

    /** The bytes of routes that have these rules, one set each. */
    static long of(List<RuleSet> routes, int loops) {
        // Routes that inherit their rules share the very same list.
        Set<List<Rule>> lists = Collections.newSetFromMap(new IdentityHashMap<>());
        long bytes = 0;
        for (RuleSet route : routes) {
            List<Rule> rules = route.rules();
            bytes += ROUTE_BYTES
                    + (long) LOOP_BYTES * loops
                    + (long) STATE_BYTES * (rules.size() + route.mutes().size());
            if (lists.add(rules)) {
                bytes += rules.stream()
                        .mapToLong(rule -> RULE_BYTES
                                + (long) LETTER_BYTES * rule.toString().length())
                        .sum();
            }
        }
        return bytes;
    }
}
