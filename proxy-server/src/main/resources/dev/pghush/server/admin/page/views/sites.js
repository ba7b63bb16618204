// All sites. The proxy searches, filters and sorts them, and sends one page.

import { parameter, parameters, query } from "../address.js";
import { h } from "../dom.js";
import { bytes, number, percent } from "../format.js";
import {
  ACCOUNT, PAGE_ROWS, card, chip, choice, code, cutNow, empty, filter, monthly, offset, pager, pill, projectedFrom, quiet, rateNow,
  searchBox, siteLink, small, sortable, table, toolbar, whose,
} from "../parts.js";
import { copyButton } from "../paste.js";
import { routeNames, unattributed } from "../status.js";
import { joined } from "../text.js";
import { headline } from "./headline.js";

const FILTERS = ["q", "only", "severity", ...ACCOUNT];
const SEVERITIES = ["warning", "notice", "info", "log", "debug"];

const site = (row, routed) => [
  siteLink(row), " ",
  pill(row.severity, row.severity), " ",
  row.flood && pill("flood", "flood"),
  h("div", { class: "clamped" }, code(row.template)),
  h("small", { class: "clamped" }, joined([
    whose(row),
    routed && ["route ", joined(row.routes.map((route) => filter({ route }, "route")), ", ")],
    row.caller && ["called by ", joined([row.caller])],
    row.statement,
  ])),
];

const columns = (routed) => [
  sortable("site", { label: "Site", kind: "words", cell: (row) => site(row, routed) }),
  sortable("notices", { label: "Notices", cell: (row) => number(row.notices) }),
  sortable("bytes", { label: "Bytes", cell: (row) => [bytes(row.bytes), small(`${percent(row.traffic_share)} of traffic`)] }),
  sortable("rate", { label: "Now", cell: rateNow }),
  sortable("cut", { label: "Cut now", cell: cutNow }),
  sortable("monthly", {
    label: "A month*",
    cell: monthly,
  }),
  { label: "", kind: "action", cell: (row) => copyButton(row, { user: row.user, database: row.database, application: row.application }) },
];

function nothing(report) {
  if (report.total > 0) return empty("The list ends before this page.");
  if (!report.attribution) return false;
  if (FILTERS.some(parameter)) return empty("No site matches.");
  if (report.missing.length > 0 || report.notice_bytes > 0) return empty("No site is known so far.");
  return [
    empty("No notices yet. To see some arrive, run this through the proxy:"),
    h("pre", {}, "DO $$ BEGIN FOR i IN 1..10000 LOOP RAISE NOTICE 'row %', i; END LOOP; END $$;"),
  ];
}

export default {
  title: "Sites",
  path: () => `api/offenders${query({ ...parameters(...FILTERS, "sort", "order"), offset: offset(), limit: PAGE_ROWS })}`,
  draw(report, overview) {
    const routes = routeNames(overview);
    const key = (row) => JSON.stringify([row.site_id, row.user, row.database, row.application]);
    return [
      headline(overview),
      card("sites", ["Sites ", quiet("the lines that raise notices, for each user, database and application")],
        unattributed(overview, "the sites"),
        toolbar(
          searchBox("Search functions, messages, users, statements"),
          choice("only", "Which sites", [["", "All sites"], ["floods", "Floods"], ["active", "Sending now"]]),
          choice("severity", "Severity", [["", "Any severity"], ...SEVERITIES.map((each) => [each, each])]),
          (routes.length > 1 || parameter("route")) && choice("route", "Route", [["", "Any route"], ...routes.map((each) => [each, each])]),
          ["user", "database", "application"].map((name) => chip(name)),
          pager(report.offenders.length, report.total)),
        report.offenders.length === 0 ? nothing(report) : [
          table(columns(routes.length > 1), report.offenders, key),
          projectedFrom(report),
        ]),
    ];
  },
};
