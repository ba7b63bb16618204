// What every view shows of the proxy's health: the facts in the header, and the alerts that stay in sight.

import { h } from "./dom.js";
import { counted, time } from "./format.js";
import { link, pill, whyFailed } from "./parts.js";
import { joined, text } from "./text.js";

/** For how long the page tells of a replica that has restarted or left. */
const CHANGE_SHOWN_MILLIS = 60_000;

/** By each replica's name: the id that it had last, and when it was seen to restart or to leave. */
const known = new Map();

const lately = (instant) => Date.now() - instant < CHANGE_SHOWN_MILLIS;

/** Every route of every replica, each with its `replica`. */
export const allRoutes = (overview) =>
  overview.replicas.flatMap(({ replica, in_force }) => in_force.routes.map((route) => ({ ...route, replica })));

export const isFleet = (overview) => overview.replicas.length + overview.missing.length > 1;
export const routeNames = (overview) => [...new Set(allRoutes(overview).map((route) => route.name))];

export const hasRoutes = (overview) => routeNames(overview).length > 1;

export function noteReplicas(overview) {
  const present = overview.replicas.map((member) => member.replica);
  const gone = (id) => !present.some((replica) => replica.id === id);
  for (const { name, id } of present) {
    const last = known.get(name) ?? { id };
    known.set(name, gone(last.id) ? { id, restarted: Date.now() } : { ...last, left: undefined });
  }
  // One that is missing may come back, and has an alert of its own.
  for (const [name, last] of overview.missing.length > 0 ? [] : known) {
    if (gone(last.id) && !lately(last.left ??= Date.now())) known.delete(name);
  }
}

const unattributing = (overview) => overview.replicas.map((member) => member.replica).filter((replica) => !replica.attribution);

/** Whether any replica knows where its notices come from. */
export const attributes = (overview) => unattributing(overview).length < overview.replicas.length;

/** Says that `what` is not known, if some replica has attribution off. */
export function unattributed(overview, what) {
  const names = unattributing(overview).map((replica) => replica.name);
  return names.length > 0 && h("p", { class: "warning unattributed" },
    "Attribution is off", attributes(overview) && [" on ", joined(names, ", ")], `, so the proxy cannot know ${what}`, attributes(overview) && " there",
    ". Set attribution.enabled = true, and restart the proxy.");
}

/** The end of a sentence which says that there is none of something. */
export const asFarAsKnown = (overview) => (overview.missing.length > 0 ? ", on the replicas that answer." : ".");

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
  const cause = error ? whyFailed(error) : "No newer ones have come yet.";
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
      show(text(sentence), isFleet(overview) && [" (", joined(group.map((one) => one.member.replica.name), ", "), ")"], sentence));
  };
  const routed = hasRoutes(overview);
  const failure = (route) => `${routed ? `Route ${route.name}, ` : ""}${route.upstream}: ${route.upstream_failure}`;
  const firstSeen = (sentence) => {
    // A replica of 0.2.0 gives no time.
    const times = allRoutes(overview).filter((route) => failure(route) === sentence && route.upstream_failed);
    return times.length > 0 && `. First seen at ${time(Math.min(...times.map((route) => Date.parse(route.upstream_failed))))}.`;
  };
  return [
    each(
      ({ in_force }) => in_force.routes.filter((route) => route.upstream_failure).map(failure),
      (what, where, sentence) => alert("bad", "The database takes no sessions. ", what, where, firstSeen(sentence))),
    each(
      ({ in_force }) => in_force.reload_problems,
      (what, where) => alert("bad", "The reload failed, and the old settings stay in force. ", what, where)),
    overview.missing.map(({ address, reason }) =>
      alert("warning", "A replica is not in these figures. ", text(`${address}: ${reason}`))),
    each(
      ({ replica }) => (replica.draining ? ["It takes no new sessions."] : []),
      (what, where) => alert("warning", "The proxy is shutting down. ", what, where)),
    each(
      ({ replica }) => (lately(known.get(replica.name)?.restarted) ? [`Its counts began again at ${time(replica.started)}.`] : []),
      (what, where) => alert("warning", "The proxy has restarted. ", what, where)),
    [...known].filter(([, { left }]) => left).map(([name, { left }]) =>
      alert("warning", "A replica has left. ", text(name), ` has not been in these figures since ${time(left)}.`)),
  ];
}
