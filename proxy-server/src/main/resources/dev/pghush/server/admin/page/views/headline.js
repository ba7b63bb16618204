// How much of the database's traffic is notices: since the start, and over the last minutes.

import { chart } from "../chart.js";
import { h } from "../dom.js";
import { bytes, counted, percent, rate, sum } from "../format.js";
import { card, link, pairs, quiet, small } from "../parts.js";
import { text } from "../text.js";

const KINDS = ["rows", "copy", "notification", "parameter", "error", "other", "notice"];
const SHOWN_MILLIS = 120_000;

const samples = [];
let previous = new Map();

/** Takes a sample. Each replica is compared with itself, so that one which comes or goes makes no spike. */
export function noteTraffic(overview) {
  const replicas = overview.replicas.map((member) => member.replica);
  const compared = replicas.filter((replica) => previous.get(replica.id)?.uptime_millis < replica.uptime_millis);
  const rateOf = (replica, kind) => {
    const before = previous.get(replica.id);
    const grown = (replica.traffic.upstream_bytes[kind] ?? 0) - (before.traffic.upstream_bytes[kind] ?? 0);
    return (1000 * Math.max(0, grown)) / (replica.uptime_millis - before.uptime_millis);
  };
  if (compared.length > 0) {
    samples.push({ time: Date.now(), rates: KINDS.map((kind) => sum(compared.map((each) => rateOf(each, kind)))) });
  } else {
    samples.length = 0;
  }
  while (samples[0]?.time < Date.now() - SHOWN_MILLIS) samples.shift();
  previous = new Map(replicas.map((replica) => [replica.id, replica]));
}

/** It stands apart from the other figures, which are exact. */
const estimate = (each) => h("p", { key: each.mute, class: "estimate" },
  "Mute ", text(each.mute), ` avoided about ${bytes(each.avoided_bytes)} more`,
  small(`An estimate from ${counted(each.sampled_sessions, "sampled session")}, `,
    each.too_small ? "which is too small a sample to tell its error" : `give or take ${bytes(each.error_bytes)}`,
    each.unchecked && ". It is unproven: a replica of 0.2.0 cannot tell whether a mute holds."));

export function headline({ traffic: all, mute_estimates: estimates }) {
  const received = sum(Object.values(all.upstream_bytes));
  const latest = samples.at(-1);
  const points = samples.map(({ time, rates }) => ({ x: 1 - (latest.time - time) / SHOWN_MILLIS, rates }));
  const legend = KINDS.map((kind, i) => (kind === "notice" || kind === "rows" || samples.some((each) => each.rates[i] > 0))
    && h("li", { key: kind, class: `kind-${kind}` }, `${kind} `, h("span", { class: "now quiet" }, latest ? rate(latest.rates[i]) : "measuring…")));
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
    card("traffic", "Traffic from the database",
      chart("Bytes a second by kind of message; the latest rates follow", KINDS, points, ["2 minutes earlier", "latest"]),
      h("ul", { class: "legend" }, legend.reverse())));
}
