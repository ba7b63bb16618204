package dev.pghush.server.report;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toCollection;

import dev.pghush.rules.internal.config.Block;
import dev.pghush.rules.internal.config.DefaultRules;
import dev.pghush.server.config.SuggestedRule;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.TreeSet;

/**
 * The text that adds one rule to a list of rules and keeps the others.
 *
 * @param routes those of the site's routes that use this list
 * @param where a sentence that says where the text goes
 * @param text empty if the list has the rule already
 */
public record Paste(List<String> routes, String where, String text) {
    /** One for each list that some routes use. */
    static List<Paste> of(SuggestedRule rule, List<InForce.Route> routes) {
        return routes.stream()
                .collect(groupingBy(
                        route -> of(rule, route),
                        LinkedHashMap::new,
                        mapping(InForce.Route::name, toCollection(TreeSet::new))))
                .entrySet()
                .stream()
                .map(each -> new Paste(List.copyOf(each.getValue()), each.getKey().where, each.getKey().text))
                .toList();
    }

    private static Paste of(SuggestedRule rule, InForce.Route route) {
        String name = rule.name();
        if (route.rules().stream().anyMatch(each -> each.name().equals(name))) {
            return new Paste(List.of(), "The rules have it already, as " + name + ".", "");
        } else if (route.rulesSetBy().equals(Block.BY_DEFAULT)) {
            return new Paste(
                    List.of(),
                    "Paste it at the end of the configuration file. It repeats the default rules, because a list in the file replaces them.",
                    "\npghush.rules = [\n" + (rule.hocon() + "\n" + DefaultRules.text()).indent(2) + "]\n");
        }
        return new Paste(
                List.of(),
                "Paste it right after the [ that opens the rules"
                        + (route.ownRules() ? " of the route " + route.name() : "") + ", at " + route.rulesSetBy()
                        + ".",
                "\n  " + rule.hocon() + ",");
    }
}
