// One site: what it sends, to whom, by which calls, and what the rules do with it.

import { parameter, query } from "../address.js";
import { chart } from "../chart.js";
import { h } from "../dom.js";
import { bytes, counted, duration, number, percent, time } from "../format.js";
import {
  account, card, code, cutBytes, cutNow, empty, link, monthly, notice, pairs, pill, quiet, rateNow, siteName, small, strong, table, toolbar,
} from "../parts.js";
import { copyButton } from "../paste.js";
import { routeNames } from "../status.js";
import { block, joined, text } from "../text.js";

const summary = ({ sum }) => card("summary",
  [text(siteName(sum)), " ", pill(sum.severity, sum.severity), " ", sum.flood && pill("flood", "flood")],
  block(sum.template),
  pairs({
    Notices: number(sum.notices),
    Bytes: [bytes(sum.bytes), sum.error_bytes > 0 && small(`and up to ${bytes(sum.error_bytes)} more`)],
    "Of traffic": percent(sum.traffic_share),
    "In CONTEXT": percent(sum.context_share),
    Now: rateNow(sum),
    "Cut now": cutNow(sum),
    "Cut so far": cutBytes(sum),
    "A month": monthly(sum),
    "First seen": time(sum.first_seen),
    "Last seen": time(sum.last_seen),
  }, "figures"));

function history({ details: { history: steps }, history_step_seconds: seconds }) {
  const points = steps.flatMap((size, age) =>
    [age, age + 1].map((edge) => ({ x: 1 - edge / steps.length, rates: [size / seconds] })));
  return card("history", "Rate",
    chart("This site's bytes a second", ["notice"], points, [`${duration(steps.length * seconds)} earlier`, "latest"]));
}

function rules({ sum, details: { rulings }, pastes }, routed) {
  const groups = [...Map.groupBy(rulings, (ruling) => JSON.stringify(ruling.rules)).values()];
  const step = (rule) => h("li", {},
    pill(rule.observing ? "would take it" : "takes it", rule.observing ? "warning" : "good"), " ",
    link({ view: "rules" }, strong(rule.name)), " ", quiet(text(rule.action)));
  const whom = (ruling) => joined([routed && ruling.route, account(ruling), ruling.application]);
  return card("ruling", "Rules",
    h("h3", {}, "In force"),
    groups.length === 0 && empty("The rules cannot be tried, because no notice of this site is kept."),
    groups.map((group) => [
      groups.length > 1 && small("For ", joined(group.map(whom), "; ")),
      h("ul", {}, group[0].rules.length > 0 ? group[0].rules.map(step) : h("li", {}, "No rule takes it, so it passes.")),
    ]),
    h("h3", {}, "The rule that would stop it"),
    !sum.suggested_rule ? empty(text(sum.suggestion_note))
      : pastes.length > 0 && pastes.every((paste) => !paste.text) ? empty(text(pastes[0].where))
      : [h("pre", { steady: true }, sum.suggested_rule), small(text(sum.suggestion_note)), toolbar(copyButton(sum))]);
}

const recent = ({ sum, details: { recent: [one] } }) => card("recent", "A recent notice",
  one ? notice(one, { Received: joined([time(one.time), bytes(one.bytes), one.sqlstate && `SQLSTATE ${one.sqlstate}`]) })
    : empty("The proxy had no room to keep one."),
  toolbar(link({ view: "tail", site: sum.site_id }, "Tail this site"), link({ view: "floods", q: sum.site_id }, "Its floods")));

function calls({ sum, details }) {
  const all = details.calls.length > 0 ? details.calls : [{ callers: [sum.caller].filter(Boolean), statement: sum.statement }];
  return card("calls", "Callers and statements",
    table([
      { label: "Called by", kind: "words", cell: (call) => (call.callers.length > 0 ? joined(call.callers, " ← ") : quiet("no function")) },
      { label: "Statement", kind: "words", cell: (call) => (call.statement ? code(call.statement) : quiet("not known")) },
    ], all, JSON.stringify),
    details.more_calls && small("There are more, which the proxy did not keep."),
    toolbar(link({ view: "traffic", site: sum.site_id }, "The traffic of its statements")));
}

const filter = (row, name) => row[name] && link({ [name]: row[name] }, text(row[name]));

const receivers = ({ offenders, total }, routed) => card("receivers",
  ["Users and applications ", quiet(offenders.length < total ? `the largest ${offenders.length} of ${number(total)}` : counted(total, "row"))],
  table([
    { label: "User and database", kind: "words", cell: (row) => [filter(row, "user"), "@", filter(row, "database")] },
    { label: "Application", kind: "words", cell: (row) => filter(row, "application") || quiet("none") },
    routed && { label: "Routes", kind: "words", cell: (row) => joined(row.routes, ", ") },
    { label: "Notices", cell: (row) => number(row.notices) },
    { label: "Bytes", cell: (row) => bytes(row.bytes) },
    { label: "Now", cell: rateNow },
    { label: "Cut now", cell: cutNow },
  ], offenders, (row) => JSON.stringify([row.user, row.database, row.application])));

export default {
  title: "Site",
  path: () => `api/source${query({ site: parameter("site") })}`,
  draw(site, overview) {
    const routed = routeNames(overview).length > 1;
    return [
      summary(site),
      h("div", { class: "halves" }, rules(site, routed), history(site), recent(site), calls(site)),
      receivers(site, routed),
    ];
  },
};
