// The latest floods, the newest first.

import { h } from "../dom.js";
import { bytes, duration, number, time } from "../format.js";
import { card, cutBytes, pill, quiet, siteLink, small } from "../parts.js";
import { text } from "../text.js";
import { searchedList } from "./list.js";
import { sessionColumn } from "./sessions.js";

export default {
  title: "Floods",
  path: () => "api/floods",
  draw: ({ floods }, overview) => card("floods",
    ["Recent floods ", quiet("the newest first")],
    searchedList({
      rows: floods,
      key: (row) => `${row.replica} ${row.route} ${row.pid} ${row.site_id}`,
      hint: "Search sites, pids, clients, users, rules",
      otherwise: "No flood so far.",
      columns: [
        {
          label: "Site",
          kind: "words",
          cell: (row) => [
            siteLink(row), " ", row.ongoing && h("span", { class: "now" }, pill("ongoing", "flood")),
            small(row.rule ? ["rule ", text(row.rule)] : "no rule cut it"),
          ],
        },
        sessionColumn(overview),
        { label: "Began", cell: (row) => time(row.started) },
        { label: "Lasted", cell: (row) => duration(row.seconds) },
        { label: "Notices", cell: (row) => [number(row.notices), small(bytes(row.bytes))] },
        { label: "Cut", cell: cutBytes },
      ],
    })),
};
