// How much of the database's traffic is notices: since the start, and over the last minutes.

import { chart } from "../chart.js";
import { h } from "../dom.js";
import { bytes, counted, percent, rate, sum } from "../format.js";
import { card, link, pairs, quiet, small } from "../parts.js";
import { joined, text } from "../text.js";

const KINDS = ["rows", "copy", "notification", "parameter", "error", "other", "notice"];

/** It stands apart from the other figures, which are exact. */
const estimate = (each) => h("p", { key: each.mute, class: "estimate" },
  "Mute ", text(each.mute), ` avoided about ${bytes(each.avoided_bytes)} more`,
  small(`An estimate from ${counted(each.sampled_sessions, "sampled session")}, `,
    each.too_small ? "which is too small a sample to tell its error" : `give or take ${bytes(each.error_bytes)}`,
    each.unchecked && ". It is unproven: a replica of 0.2.0 cannot tell whether a mute holds."));

function recent({ rates, rate_step_seconds: seconds, replicas }) {
  const steps = Math.max(0, ...Object.values(rates).map((all) => all.length));
  const at = (age) => KINDS.map((kind) => rates[kind]?.[age] ?? 0);
  const legend = KINDS.map((kind, i) => (kind === "notice" || kind === "rows" || rates[kind]?.some(Boolean))
    && h("li", { key: kind, class: `kind-${kind}` }, `${kind} `, h("span", { class: "now quiet" }, steps > 0 ? rate(at(0)[i]) : "measuring…")));
  const older = replicas.map((member) => member.replica).filter((replica) => replica.version.startsWith("0.2."));
  return card("traffic", "Traffic from the database",
    chart("Bytes a second by kind of message; the latest rates follow", KINDS, Array.from({ length: steps }, (_, age) => at(age)), seconds, 120),
    h("ul", { class: "legend" }, legend.reverse()),
    older.length > 0 && small("Replicas of 0.2.0 are not in this chart: ", joined(older.map((replica) => replica.name), ", ")));
}

export function headline(overview) {
  const { traffic: all, mute_estimates: estimates } = overview;
  const received = sum(Object.values(all.upstream_bytes));
  return h("div", { class: "split" },
    card("headline", "Notices",
      h("p", {}, h("strong", { id: "share" }, percent((all.upstream_bytes.notice ?? 0) / Math.max(1, received))),
        quiet("of all that the database has sent")),
      pairs({
        Received: bytes(received),
        Delivered: bytes(all.delivered_bytes),
        Cut: bytes(all.suppressed_bytes),
        "Would be cut": all.suppressible_bytes > 0 && bytes(all.suppressible_bytes),
      }, "figures"),
      2 * (all.upstream_bytes.notice ?? 0) < received && h("p", {}, link({ view: "traffic" }, "See where the other bytes go")),
      all.suppressed_bytes + all.suppressible_bytes > 0
        && h("p", {}, quiet("What is cut is not the net saving: summaries and replays add some bytes back.")),
      estimates.map(estimate)),
    recent(overview));
}
