// One statement: for each application that sends it, what its bytes are for, and who calls it.

import { parameter, query } from "../address.js";
import { h } from "../dom.js";
import { bytes, counted, number, percent } from "../format.js";
import { ACCOUNT, card, empty, monthly, pairs, quiet, siteLink, table, whose } from "../parts.js";
import { asFarAsKnown, hasRoutes } from "../status.js";
import { block, joined, text } from "../text.js";
import { pieces } from "./picture.js";
import { caller, finding, size, uncounted } from "./traffic.js";

const SHOWN = 10;

const sender = (row, all, routed) => h("section", { class: "card sender", key: JSON.stringify(ACCOUNT.map((name) => row[name])) },
  h("h2", {}, whose(row, routed, (only) => query({ view: "traffic", ...only }))),
  h("ul", {}, row.findings.map((each) => finding(each, all))),
  pairs({
    Bytes: size(row, all),
    "A month": monthly(row),
    Calls: number(row.calls),
    "Empty calls": number(row.empty_calls),
    Rows: number(row.rows),
    "Sent by the client": bytes(row.request_bytes),
    Errors: row.errors.length > 0 && joined(row.errors.map((each) => `${number(each.count)} of ${each.sqlstate}`), ", "),
    "Notices from": row.sites.length > 0 && joined(row.sites.map(siteLink), ", "),
    "Called by": row.callers.length > 0 && row.callers.map((tags) => h("div", {}, text(caller(tags)))),
  }, "figures"),
  table([
    { label: "Column", kind: "words", cell: (piece) => (piece.column ? [text(piece.label), piece.column.hex && quiet(" bytea, as text")] : quiet(piece.label)) },
    { label: "Bytes", cell: (piece) => bytes(piece.bytes) },
    { label: "Share", cell: (piece) => percent(piece.bytes / row.bytes) },
    { label: "A row", cell: (piece) => piece.column && bytes(piece.bytes / Math.max(1, row.rows)) },
  ], pieces(row), (piece) => JSON.stringify([piece.label, !piece.column])));

export default {
  title: "Statement",
  path: () => `api/statements${query({ id: parameter("id") || "none", limit: SHOWN })}`,
  draw(report, overview) {
    const { statements, total, totals } = report;
    if (total === 0) {
      const why = report.uncounted.length === 0 && " It has not run since the start, or larger ones have taken its place.";
      return [empty(`This statement is not known${asFarAsKnown(overview)}`, why), uncounted(report)];
    }
    return [
      uncounted(report),
      card("statement", ["Statement ", quiet(statements[0].id)], block(statements[0].statement)),
      statements.map((row) => sender(row, totals.bytes, hasRoutes(overview))),
      total > SHOWN && empty(`Left out: ${counted(total - SHOWN, "smaller row")}, for other users, applications or routes.`),
    ];
  },
};
