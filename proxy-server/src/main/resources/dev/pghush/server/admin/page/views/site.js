// One site: what it sends, to whom, by which calls, and what the rules do with it.

import { parameter, query } from "../address.js";
import { chart } from "../chart.js";
import { h } from "../dom.js";
import { bytes, counted, number, percent, time } from "../format.js";
import {
  account, card, code, cutBytes, cutNow, empty, filter, link, monthly, notice, pairs, pill, quiet, rateNow, siteName, small, strong, table,
  toolbar, whose,
} from "../parts.js";
import { copyButton } from "../paste.js";
import { hasRoutes, unattributed } from "../status.js";
import { block, joined, text } from "../text.js";

const NAMED = 3;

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

/** The present step has only begun, and would look like a falling rate. */
const history = ({ details: { history: [, ...steps] }, history_step_seconds: seconds }) => card("history", "Rate",
  chart("This site's bytes a second", ["notice"], steps.map((size) => [size / seconds]), seconds, steps.length * seconds));

function rules({ sum, total, details: { rulings }, pastes }, routed) {
  const groups = [...Map.groupBy(rulings, (ruling) => JSON.stringify(ruling.rules)).values()];
  const step = (rule) => h("li", {},
    pill(rule.observing ? "would take it" : "takes it", rule.observing ? "warning" : "good"), " ",
    link({ view: "rules" }, strong(rule.name)), " ", quiet(text(rule.action)));
  const whom = (ruling) => joined([routed && ruling.route, account(ruling), ruling.application]);
  const untried = total - new Set(rulings.map((ruling) => JSON.stringify([ruling.user, ruling.database, ruling.application]))).size;
  const cutAnyway = sum.recent_bytes_per_second > 0 && sum.recent_suppressed_share > 0 && groups.every(([{ rules }]) => rules.length === 0);
  return card("ruling", "Rules",
    h("h3", {}, "In force ", quiet("tried on a recent notice")),
    groups.length === 0 && empty("The rules cannot be tried, because no notice of this site is kept, or its route is gone."),
    groups.map((group) => [
      (groups.length > 1 || untried > 0)
        && small("For ", joined(group.slice(0, NAMED).map(whom), "; "), group.length > NAMED && `; and ${group.length - NAMED} more`),
      h("ul", {}, group[0].rules.length > 0 ? group[0].rules.map(step) : h("li", {}, "No rule takes it, so it passes.")),
    ]),
    groups.length > 0 && untried > 0 && small(`They were not tried for ${number(untried)} of its ${number(total)} users and applications.`),
    groups.length > 0 && cutAnyway && small("Some of its latest notices were cut all the same. They differed from this one, or the rules have changed since."),
    h("h3", {}, "The rule that would stop it"),
    !sum.suggested_rule ? empty(text(sum.suggestion_note))
      : pastes.length > 0 && pastes.every((paste) => !paste.text) ? empty(text(pastes[0].where))
      : [h("pre", { steady: true }, sum.suggested_rule), small(text(sum.suggestion_note)), toolbar(copyButton(sum))]);
}

const recent = ({ sum, details: { recent: [one] } }) => card("recent", "A recent notice",
  one ? notice(one, { Received: joined([time(one.time), bytes(one.bytes)]) })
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

const receivers = ({ offenders, total }, routed) => card("receivers",
  ["Users and applications ", quiet(offenders.length < total ? `the largest ${offenders.length} of ${number(total)}` : counted(total, "row"))],
  table([
    { label: "User and database", kind: "words", cell: (row) => whose({ ...row, application: "" }, false, query) },
    { label: "Application", kind: "words", cell: (row) => filter(row, "application", query) || quiet("none") },
    routed && { label: "Routes", kind: "words", cell: (row) => joined(row.routes.map((route) => filter({ route }, "route", query)), ", ") },
    { label: "Notices", cell: (row) => number(row.notices) },
    { label: "Bytes", cell: (row) => bytes(row.bytes) },
    { label: "Now", cell: rateNow },
    { label: "Cut now", cell: cutNow },
  ], offenders, (row) => JSON.stringify([row.user, row.database, row.application])));

const doubts = (overview) => unattributed(overview, "what this site sends");

export default {
  title: "Site",
  path: () => `api/source${query({ site: parameter("site") })}`,
  doubts,
  draw(site, overview) {
    const routed = hasRoutes(overview);
    return [
      doubts(overview),
      summary(site),
      h("div", { class: "halves" }, rules(site, routed), history(site), recent(site), calls(site)),
      receivers(site, routed),
    ];
  },
};
