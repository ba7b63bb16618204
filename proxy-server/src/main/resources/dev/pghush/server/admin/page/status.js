// What every view shows of the proxy's health: the facts in the header, and the alerts that stay in sight.

import { h } from "./dom.js";
import { counted, time } from "./format.js";
import { link, pill } from "./parts.js";
import { joined, text } from "./text.js";

const RESTART_SHOWN_MILLIS = 60_000;

/** The id that each replica had last, by its name, and when it was seen to change. */
let known = new Map();

/** Every route of every replica, each with its `replica`. */
export const allRoutes = (overview) =>
  overview.replicas.flatMap(({ replica, in_force }) => in_force.routes.map((route) => ({ ...route, replica })));

export const isFleet = (overview) => overview.replicas.length + overview.missing.length > 1;
export const routeNames = (overview) => [...new Set(allRoutes(overview).map((route) => route.name))];

export function noteRestarts(overview) {
  const before = known;
  known = new Map(overview.missing.length > 0 ? before : []);
  for (const { replica: { name, id } } of overview.replicas) {
    const last = before.get(name) ?? { id, restarted: 0 };
    const stillThere = overview.replicas.some((each) => each.replica.id === last.id);
    known.set(name, stillThere ? last : { id, restarted: Date.now() });
  }
}

export function facts(overview) {
  const modes = new Set(allRoutes(overview).map((route) => route.mode));
  const mode = modes.size > 1 ? "partly observing" : modes.has("observe") ? "observing" : "enforcing";
  const starts = overview.replicas.map(({ replica }) => Date.parse(replica.started));
  const [first, last] = [time(Math.min(...starts)), time(Math.max(...starts))];
  const all = overview.replicas.length + overview.missing.length;
  return [
    link({ view: "rules" }, pill(mode, mode === "enforcing" ? "good" : "warning")),
    overview.replicas.some((each) => each.in_force.pending.length > 0)
      && link({ view: "rules" }, pill("restart needed", "warning")),
    isFleet(overview) && h("span", {}, `${overview.replicas.length} of ${counted(all, "replica")}`),
    h("span", { id: "since" }, `Counting since ${first}`, first !== last && ` (newest replica: ${last})`),
  ];
}

/** `feeds` are all that the view is drawn from, the overview's first. */
export function alerts(feeds) {
  const old = feeds.filter((feed) => feed.old);
  const error = feeds.map((feed) => feed.error).find((each) => each && !(each.status < 500)) ?? feeds[0].error;
  const cause = error?.status ? text(error.message) : "The proxy does not answer.";
  if (old.length > 0) {
    const since = time(Math.min(...old.map((feed) => feed.received)));
    return alert("bad", `These figures are old, from ${since}. `, cause, " Trying again.");
  }
  return [error && alert("bad", "No figures. ", cause), feeds[0].data && troubles(feeds[0].data)];
}

const alert = (kind, headline, ...rest) => h("p", { class: kind }, h("strong", {}, headline), rest);

function troubles(overview) {
  // Replicas mostly share their troubles, so each is said once.
  const each = (sentences, show) => {
    const all = overview.replicas.flatMap((member) => sentences(member).map((sentence) => ({ sentence, member })));
    return [...Map.groupBy(all, (one) => one.sentence)].map(([sentence, group]) =>
      show(text(sentence), isFleet(overview) && [" (", joined(group.map((one) => one.member.replica.name), ", "), ")"]));
  };
  const routed = routeNames(overview).length > 1;
  return [
    each(
      ({ in_force }) => in_force.routes.filter((route) => route.upstream_failure)
        .map((route) => `${routed ? `Route ${route.name}, ` : ""}${route.upstream}: ${route.upstream_failure}`),
      (...what) => alert("bad", "The latest session found no database. ", what)),
    each(
      ({ in_force }) => in_force.reload_problems,
      (...what) => alert("bad", "The reload failed, and the old settings stay in force. ", what)),
    overview.missing.map(({ address, reason }) =>
      alert("warning", "A replica is not in these figures. ", text(`${address}: ${reason}`))),
    each(
      ({ replica }) => (replica.draining ? ["It takes no new sessions."] : []),
      (...what) => alert("warning", "The proxy is shutting down. ", what)),
    each(
      ({ replica }) => (Date.now() - known.get(replica.name)?.restarted < RESTART_SHOWN_MILLIS
        ? [`Its counts began again at ${time(replica.started)}.`] : []),
      (...what) => alert("warning", "The proxy has restarted. ", what)),
  ];
}
