package dev.pghush.server.report;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toCollection;

import dev.pghush.rules.internal.config.Block;
import dev.pghush.rules.internal.config.DefaultRules;
import dev.pghush.server.config.SuggestedRule;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/**
 * The text that adds one rule to a list of rules. It is JSON, which a HOCON file takes too. It is never a list itself, since a
 * second list would replace the first.
 *
 * @param routes those of the site's routes that use this list
 * @param where a sentence that says where the text goes
 * @param text empty if the list has the rule already
 * @param listText the list that must be there first, and {@code listWhere} where that goes; empty if there is a list
 */
public record Paste(List<String> routes, String where, String text, String listWhere, String listText) {
    private static final String INTO_THE_LIST = "Paste the rule right after the [ that opens the rules";
    private static final String ONLY_ONCE = " Do this only once, however many rules you add.";

    /** One for each list that some routes use, as far as they are still in force. */
    static List<Paste> of(SuggestedRule rule, Fleet fleet, List<String> routes) {
        return fleet.snapshots().stream()
                .map(Snapshot::inForce)
                .flatMap(inForce -> inForce.routes().stream()
                        .filter(route -> routes.contains(route.name())
                                && !route.rulesSetBy().isEmpty())
                        .map(route -> Map.entry(of(rule, route, inForce.withoutFile()), route.name())))
                .collect(groupingBy(
                        Map.Entry::getKey,
                        LinkedHashMap::new,
                        mapping(Map.Entry::getValue, toCollection(TreeSet::new))))
                .entrySet()
                .stream()
                .map(each -> each.getKey().forRoutes(List.copyOf(each.getValue())))
                .toList();
    }

    private static Paste of(SuggestedRule rule, InForce.Route route, boolean withoutFile) {
        String text = "\n  " + rule.json() + (route.ruleCount() > 0 ? "," : "");
        String setBy = route.rulesSetBy();
        if (route.rules().stream().anyMatch(each -> each.name().equals(rule.name()))) {
            return new Paste(List.of(), "The rules have it already, as " + rule.name() + ".", "", "", "");
        } else if (!setBy.equals(Block.BY_DEFAULT)) {
            String whose = route.ownRules() ? " of the route " + route.name() : "";
            String then =
                    setBy.matches("PGHUSH_[A-Z_]+(:.*)?") ? "restart the proxy with that variable" : "save the file";
            return new Paste(
                    List.of(),
                    INTO_THE_LIST + whose + ", at " + setBy + ", and " + then
                            + ". If they stand in no brackets, put one pair around them first.",
                    text,
                    "",
                    "");
        } else if (withoutFile) {
            return new Paste(
                    List.of(),
                    INTO_THE_LIST + ", and start the proxy again with --config pghush.conf added.",
                    text,
                    "The proxy has no configuration file, so first save this as pghush.conf. It has the default rules."
                            + ONLY_ONCE,
                    "{ \"pghush\": {\n" + defaultList() + "\n} }\n");
        }
        return new Paste(
                List.of(),
                INTO_THE_LIST + ", and save the file.",
                text,
                "The file has no list of rules yet, so first paste this one right after the { that opens its pghush block, or a new pghush {}. It has the default rules."
                        + ONLY_ONCE,
                "\n" + defaultList() + ",");
    }

    private static String defaultList() {
        return DefaultRules.json().map(rule -> "  " + rule).collect(joining(",\n", "\"rules\": [\n", "\n]"));
    }

    private Paste forRoutes(List<String> names) {
        return new Paste(names, where, text, listWhere, listText);
    }
}
