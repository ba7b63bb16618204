// Where the bytes go. The proxy searches, filters and sorts the statements, and sends one page.

import { parameter, parameters, query } from "../address.js";
import { h } from "../dom.js";
import { bytes, counted, money, number, percent, shortSql } from "../format.js";
import {
  ACCOUNT, PAGE_ROWS, account, card, chip, code, empty, link, monthly, offset, pager, pairs, pill, projectedFrom, quiet, searchBox, siteLink,
  small, sortable, table, toolbar, whose,
} from "../parts.js";
import { asFarAsKnown, hasRoutes, unattributed } from "../status.js";
import { joined, text } from "../text.js";
import { picture } from "./picture.js";

const FILTERS = ["q", "site", ...ACCOUNT];
const SHOWN_FINDINGS = 3;

const statementLink = (id, sql) => link({ view: "statement", id }, code(shortSql(sql)));

/** Why some or all statements of a report are not known. */
export const uncounted = (report) => (report.uncounted.length === report.replicas.length
  ? h("p", { class: "warning" }, "Statements are not counted. Set traffic.enabled = true, and restart the proxy.")
  : report.uncounted.map(({ address, reason }) => h("p", { class: "warning" }, text(`The bytes of ${address} are unlisted: ${reason}.`))));

export const caller = (tags) => Object.entries(tags).map(([name, value]) => `${name}=${value}`).join(" ");

export const size = (row, all) =>
  [bytes(row.bytes), row.error_bytes > 0 && small(`and up to ${bytes(row.error_bytes)} more`), small(`${percent(row.bytes / all)} of traffic`)];

export const finding = (one, all, ...subject) => h("li", { class: "finding" },
  h("div", {}, pill(one.kind, "flood"), " ",
    h("strong", {}, `Save about ${bytes(one.saving_bytes)}, ${percent(one.saving_bytes / all)} of traffic`),
    one.projected_monthly_gb > 0 && quiet(` · ${bytes(one.projected_monthly_gb * 1e9)} a month, which costs ${money(one.projected_monthly_cost)}`)),
  h("div", {}, text(one.text)),
  subject);

function summary({ totals, ...report }) {
  const share = (part) => [percent(part / totals.bytes), small(bytes(part))];
  const projected = report.projected_monthly_gb > 0;
  return card("cost", "All traffic",
    h("p", {}, h("strong", { id: "month" }, bytes(projected ? report.projected_monthly_gb * 1e9 : totals.bytes)),
      quiet(projected ? `a month*, which costs ${money(report.projected_monthly_cost)}. So far it is ${bytes(totals.bytes)}.`
        : "so far. The cost a month follows after a minute.")),
    pairs({
      Statements: share(totals.statement_bytes),
      "Start-up": share(totals.startup_bytes),
      "Between statements": share(totals.between_statements_bytes),
      Unlisted: share(totals.unlisted_bytes),
    }, "figures"),
    uncounted(report));
}

function findings(report, routed) {
  const item = (one) => finding(one, report.totals.bytes,
    one.statement_id && h("div", { class: "clamped" }, statementLink(one.statement_id, one.statement)), small(whose(one, routed)));
  const more = report.findings.slice(SHOWN_FINDINGS);
  return card("findings", ["Findings ", FILTERS.some(parameter) && quiet("of what matches")],
    report.findings.length === 0 && empty("There are none: in what is counted here, no known kind of waste is large enough to act on."),
    2 * report.parts.notice > report.totals.bytes && h("p", {}, "Most of the traffic is notices. ", link({}, "See the lines that raise them.")),
    h("ul", {}, report.findings.slice(0, SHOWN_FINDINGS).map(item)),
    more.length > 0 && h("details", {}, h("summary", {}, counted(more.length, "smaller finding")), h("ul", {}, more.map(item))));
}

const statement = (row, routed) => [
  h("div", { class: "clamped" }, statementLink(row.id, row.statement), " ", row.findings.map((each) => [pill(each.kind, "flood"), " "])),
  h("small", { class: "clamped" }, joined([
    whose(row, routed),
    row.callers.length > 0 && caller(row.callers[0]),
    row.sites.length > 0 && ["notices from ", joined(row.sites.map(siteLink), ", ")],
  ])),
];

const columns = (all, routed) => [
  { label: "Statement", kind: "words", cell: (row) => statement(row, routed) },
  {
    label: "Largest column",
    kind: "words",
    cell: ({ columns: [largest], bytes: whole }) => largest && [text(largest.name), small(`${percent(largest.bytes / whole)} of the statement`)],
  },
  sortable("calls", { label: "Calls", cell: (row) => [number(row.calls), row.empty_calls > 0 && small(`${number(row.empty_calls)} empty`)] }),
  sortable("rows", { label: "Rows", cell: (row) => number(row.rows) }),
  sortable("bytes", { label: "Bytes", cell: (row) => size(row, all) }),
  sortable("monthly", { label: "A month*", cell: monthly }),
];

const channels = (all) => all.length > 0 && card("channels", "Channels of NOTIFY",
  table([
    { label: "Channel", kind: "words", cell: (row) => [text(row.name), small(account(row))] },
    { label: "Notifications", cell: (row) => number(row.count) },
    { label: "Bytes", cell: (row) => bytes(row.bytes) },
  ], all, (row) => JSON.stringify([row.name, row.route, row.user, row.database])));

export default {
  title: "Traffic",
  path: () => `api/statements${query({ ...parameters(...FILTERS, "sort", "order"), offset: offset(), limit: PAGE_ROWS })}`,
  draw(report, overview) {
    if (report.uncounted.length === report.replicas.length) {
      return uncounted(report);
    } else if (report.totals.bytes === 0) {
      return empty(`No traffic yet${asFarAsKnown(overview)} Connect a client through the proxy.`);
    }
    const routed = hasRoutes(overview);
    return [
      h("div", { class: "split" }, summary(report), findings(report, routed)),
      card("statements", "Where the bytes go",
        toolbar(
          searchBox("Search statements, columns, callers, applications"),
          [...ACCOUNT, "site"].map((name) => chip(name)),
          pager(report.statements.length, report.total)),
        parameter("site") && unattributed(overview, "the statements of a site"),
        report.statements.length === 0 && report.total > 0 ? empty("The list ends before this page.")
        : report.statements.length === 0 && FILTERS.some(parameter) ? empty("No statement matches.") : [
          picture(report, !parameter("q").trim() && !parameter("site")),
          table(columns(report.totals.bytes, routed), report.statements, (row) => JSON.stringify(["id", ...ACCOUNT].map((name) => row[name]))),
        ],
        projectedFrom(report)),
      channels(report.channels),
    ];
  },
};
