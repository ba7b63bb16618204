// The floods that run, and the largest and the latest of those that have ended.

import { parameter } from "../address.js";
import { h } from "../dom.js";
import { bytes, duration, number, time } from "../format.js";
import { card, choice, cutBytes, pill, quiet, siteLink, small } from "../parts.js";
import { asFarAsKnown, attributes, unattributed } from "../status.js";
import { text } from "../text.js";
import { searchedList } from "./list.js";
import { sessionColumn } from "./sessions.js";

/** The proxy sends the newest first. Of those that run, the one that has run longest matters most. */
const ordered = (floods) => (parameter("sort") === "bytes"
  ? floods.toSorted((one, other) => other.bytes - one.bytes)
  : [...floods.filter((row) => row.ongoing).reverse(), ...floods.filter((row) => !row.ongoing)]);

export default {
  title: "Floods",
  path: () => "api/floods",
  draw: ({ floods }, overview) => card("floods",
    ["Floods ", quiet("up to 300: those that run, the largest and the newest")],
    unattributed(overview, "whether there are floods"),
    attributes(overview) && searchedList({
      rows: ordered(floods),
      controls: choice("sort", "Order", [["", "Running, then newest"], ["bytes", "Largest first"]]),
      key: (row) => `${row.replica} ${row.route} ${row.pid} ${row.site_id}`,
      hint: "Search sites, pids, clients, users, rules",
      otherwise: `No flood has been seen${asFarAsKnown(overview)}`,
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
