// The routes, and the replicas that serve them.

import { h } from "../dom.js";
import { bytes, duration, number, sum, time } from "../format.js";
import { card, cutBytes, link, pill, small, strong, table } from "../parts.js";
import { allRoutes, isFleet } from "../status.js";
import { text } from "../text.js";

const TRAFFIC = [
  { label: "Received", cell: ({ traffic }) => traffic && bytes(sum(Object.values(traffic.upstream_bytes))) },
  { label: "Notices", cell: ({ traffic }) => traffic && bytes(traffic.notice_bytes) },
  { label: "Cut", cell: ({ traffic }) => traffic && cutBytes(traffic) },
];

const routes = (overview) => card("routes", "Routes", table([
  {
    label: "Route",
    kind: "words",
    cell: (route) => [
      link({ route: route.name }, strong(route.name)), " ",
      route.mode === "observe" && pill("observing", "warning"),
      isFleet(overview) && small(text(route.replica.name)),
    ],
  },
  { label: "Listens on", kind: "words", cell: (route) => (route.listen ? text(route.listen) : "removed; its sessions are ending") },
  {
    label: "Upstream",
    kind: "words",
    cell: (route) => [
      text(route.upstream),
      route.upstream_failure && h("small", { class: "bad" }, text(route.upstream_failure)),
      route.upstream_failed && small(`Failed at ${time(route.upstream_failed)}`,
        route.upstream_recovered && `, and was first seen to answer again at ${time(route.upstream_recovered)}. It is checked only when a client connects`),
    ],
  },
  { label: "Sessions", cell: (route) => number(route.sessions) },
  ...TRAFFIC,
], allRoutes(overview).sort((one, other) => one.name.localeCompare(other.name, "en", { numeric: true })),
(route) => `${route.replica.id} ${route.name}`));

const replicas = (overview) => card("replicas", "Replicas", table([
  {
    label: "Replica",
    kind: "words",
    cell: (row) => (row.reason
      ? [strong(row.address), " ", pill("missing", "bad"), small(text(row.reason))]
      : [strong(row.name), " ", row.draining && pill("shutting down", "warning"), small("version ", text(row.version))]),
  },
  { label: "Counting since", cell: (row) => row.started && [time(row.started), small(duration(row.uptime_millis / 1000))] },
  { label: "Sessions", cell: (row) => row.started && `${number(row.sessions_open)} of ${number(row.sessions_limit)}` },
  ...TRAFFIC,
], [...overview.replicas.map((member) => member.replica), ...overview.missing], (row) => row.id ?? row.address));

export default {
  title: "Routes",
  draw: (_, overview) => [routes(overview), replicas(overview)],
};
