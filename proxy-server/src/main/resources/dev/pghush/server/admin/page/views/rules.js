// The rules and mutes as they are in force, and the settings that are not.

import { h } from "../dom.js";
import { counted, number, sum } from "../format.js";
import { card, code, cutBytes, empty, link, pill, quiet, small, strong, table } from "../parts.js";
import { allRoutes, hasRoutes, isFleet, routeNames } from "../status.js";
import { joined, text } from "../text.js";

const distinct = (values) => [...new Set(values)];

/** Where a setting comes from, as the end of a sentence. */
function origin(setBy) {
  if (setBy === "the default") return "by default";
  if (setBy.startsWith("--")) return ["by the flag ", code(setBy), ", which beats the file"];
  return /^PGHUSH_[A-Z_]+(:|$)/.test(setBy) ? ["by the variable ", code(setBy), ", which beats the file"] : ["at ", code(setBy)];
}

/** Routes for which this is equal apply the same, and are shown as one. */
const applied = (route) => JSON.stringify(
  [!route.listen, route.mode, route.rule_count, route.rules.map((rule) => [rule.name, rule.match, rule.action, rule.mode]), route.mutes]);

function ruleTable(routes) {
  const [{ mode, rules }] = routes;
  const rows = rules.map((rule, i) => {
    const total = (figure) => sum(routes.map((route) => route.rules[i][figure]));
    return { ...rule, matched: total("matched"), suppressed_bytes: total("suppressed_bytes"), suppressible_bytes: total("suppressible_bytes") };
  });
  return table([
    {
      label: "Rule",
      kind: "words",
      cell: (rule) => [
        strong(rule.name), " ",
        (mode === "observe" || rule.mode === "observe") && pill("observing", "warning"),
        rule.never_matches && [" ", pill("can never match", "bad")],
        small(text(rule.action)),
        rule.never_matches && h("small", { class: "bad" }, "Because ", text(rule.never_matches), "."),
      ],
    },
    { label: "Matches", kind: "words", cell: (rule) => code(rule.match) },
    { label: "Matched", cell: (rule) => number(rule.matched) },
    { label: "Cut", cell: cutBytes },
    { label: "", kind: "action", cell: (rule) => rule.action !== "pass" && link({ view: "tail", rule: rule.name }, "Tail") },
  ], rows, (rule) => rule.name);
}

/** What is wrong with a mute on some routes. Each problem is said once, with the places that have it. */
function muteProblems(mute, routes, overview) {
  const found = routes.flatMap((route) => route.replica.mute_checks.problems
    .filter((problem) => problem.route === route.name && problem.mute === mute.name)
    .map((problem) => ({ ...problem, replica: route.replica.name })));
  return [...Map.groupBy(found, (problem) => problem.kind)].map(([kind, same]) => [
    " ", pill(kind, "warning"),
    small("It ", text(same[0].text),
      hasRoutes(overview) && [" Routes: ", joined(distinct(same.map((each) => each.route)), ", "), "."],
      isFleet(overview) && [" Replicas: ", joined(distinct(same.map((each) => each.replica)), ", "), "."]),
  ]);
}

function ruleSet(routes, i, overview) {
  const [first] = routes;
  const origins = (member) => joined(distinct(routes.map((route) => route[member] || "the default")).map(origin), " and ");
  const observing = first.mode === "observe";
  return card(`rules-${i}`,
    ["Rules ", pill(observing ? "observing" : "enforcing", observing ? "warning" : "good")],
    hasRoutes(overview) && h("p", {}, "Routes: ", joined(distinct(routes.map((route) => route.name)), ", ")),
    isFleet(overview) && h("p", {}, "Replicas: ", joined(distinct(routes.map((route) => route.replica.name)), ", ")),
    !first.listen ? h("p", { class: "warning" }, "The route is removed. These rules apply only to the sessions that it still has.") : h("p", { class: "quiet" },
      observing && "Every notice is delivered, and what the rules would cut is counted. ",
      "The mode is set ", origins("mode_set_by"), ". The rules are set ", origins("rules_set_by"), "."),
    first.rules.length > 0 ? ruleTable(routes) : empty("There are no rules, so notices are only counted."),
    first.rule_count > first.rules.length && small(`Left out: ${counted(first.rule_count - first.rules.length, "later rule")}.`),
    first.mutes.length > 0 && [
      h("h3", {}, "Mutes ", quiet(observing ? "not applied while observing" : "the server is asked to make no notices below the level")),
      table([
        { label: "Mute", kind: "words", cell: (mute) => [strong(mute.name), muteProblems(mute, routes, overview)] },
        { label: "Matches", kind: "words", cell: (mute) => code(mute.match) },
        { label: "Level", cell: (mute) => mute.level },
      ], first.mutes, (mute) => mute.name),
    ]);
}

function pending(overview) {
  const rows = overview.replicas.flatMap(({ replica, in_force }) => in_force.pending.map((each) => ({ ...each, replica })));
  return rows.length > 0 && card("pending", "Waiting for a restart", table([
    { label: "Setting", kind: "words", cell: (row) => [strong(row.setting), isFleet(overview) && small(text(row.replica.name))] },
    { label: "In force", kind: "words", cell: (row) => code(row.in_force) },
    { label: "In the file", kind: "words", cell: (row) => code(row.wanted) },
  ], rows, (row) => `${row.replica.id} ${row.setting}`));
}

export default {
  title: "Rules",
  draw(_, overview) {
    const sets = [...Map.groupBy(allRoutes(overview), applied).values()];
    const split = routeNames(overview).filter((name) => sets.filter((set) => set.some((route) => route.name === name)).length > 1);
    return [
      split.length > 0 && h("p", { id: "differ", class: "card warning" }, "The replicas differ in their rules for: ", joined(split, ", ")),
      pending(overview),
      sets.map((set, i) => ruleSet(set, i, overview)),
    ];
  },
};
