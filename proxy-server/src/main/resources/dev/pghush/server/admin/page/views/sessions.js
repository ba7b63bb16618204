// The open sessions, the noisiest first.

import { h } from "../dom.js";
import { bytes, counted, number, time } from "../format.js";
import { card, code, cutBytes, link, quiet, rateNow, small, strong, whose } from "../parts.js";
import { asFarAsKnown, hasRoutes, isFleet } from "../status.js";
import { joined, text } from "../text.js";
import { searchedList } from "./list.js";

/** The column that tells whose session a row is about. */
export const sessionColumn = (overview) => ({
  label: "Session",
  kind: "words",
  cell: (row) => [
    joined([strong(`pid ${row.pid}`), row.client]),
    small(joined([whose(row, hasRoutes(overview)), isFleet(overview) && row.replica])),
  ],
});

export default {
  title: "Sessions",
  path: () => "api/sessions",
  draw: ({ sessions, total }, overview) => card("sessions",
    ["Open sessions ", quiet("the noisiest first")],
    searchedList({
      rows: sessions,
      key: (row) => `${row.replica} ${row.route} ${row.pid}`,
      hint: "Search pids, clients, users, statements",
      otherwise: `Nobody is logged in${asFarAsKnown(overview)}`,
      columns: [
        sessionColumn(overview),
        {
          label: "State",
          kind: "words",
          cell: (row) => [text(row.state), quiet(` · connected ${time(row.started)}`), h("div", { class: "clamped" }, code(row.statement))],
        },
        {
          label: "Loudest site",
          kind: "words",
          cell: (row) => (row.site ? link({ q: row.site }, text(row.site)) : quiet(row.notices > 0 ? "not known" : "none")),
        },
        { label: "All traffic", cell: (row) => row.upstream_bytes > 0 && bytes(row.upstream_bytes) },
        { label: "Notices", cell: (row) => [number(row.notices), small(bytes(row.bytes))] },
        { label: "Now", cell: rateNow },
        { label: "Cut", cell: cutBytes },
      ],
    }),
    total > sessions.length
      && h("p", { id: "left-out", class: "quiet" }, `Left out: ${counted(total - sessions.length, "session")}, quieter or still logging in.`)),
};
