// The picture of the traffic: applications, their statements, and the statements' columns, each as tall as its bytes.

import { query } from "../address.js";
import { h } from "../dom.js";
import { bytes, percent, shortSql, sum } from "../format.js";
import { ACCOUNT } from "../parts.js";
import { plain } from "../text.js";

const HEIGHT = 300;
const LINE = 16;

/** Where each level begins and how wide it is, in percent. */
const LEVELS = [[0, 19.7], [20, 49.7], [70, 30]];

/** The name of each part of a statement's bytes, and the kind of message whose colour it has. */
const PARTS = {
  values: ["values", "rows"],
  row_framing: ["row framing", "other"],
  description: ["descriptions", "copy"],
  copy: ["COPY", "notification"],
  notice: ["notices", "notice"],
  error: ["errors", "error"],
  other: ["other messages", "other"],
};

const sameAccount = (one, other) => ACCOUNT.every((name) => one[name] === other[name]);
const total = (boxes) => sum(boxes.map((box) => box.bytes));
const largestFirst = (boxes) => boxes.filter((box) => box.bytes > 0).sort((one, other) => other.bytes - one.bytes);

/** A statement's bytes, as its columns and then all else. */
export const pieces = (row) => largestFirst([
  ...row.columns.map((column) => ({ label: column.name, bytes: column.bytes, kind: "rows", column })),
  { label: "(other columns)", bytes: row.parts.values - total(row.columns), kind: "rows" },
  ...Object.entries(PARTS).filter(([part]) => part !== "values")
    .map(([part, [name, kind]]) => ({ label: `(${name})`, bytes: row.parts[part], kind })),
]);

function applicationBox(application, statements, whole) {
  const { route, user, database } = application;
  const listed = statements.filter((row) => sameAccount(row, application)).map((row) => ({
    label: shortSql(row.statement), bytes: row.bytes, kind: "statement", href: query({ view: "statement", id: row.id }), inner: pieces(row),
  }));
  const inner = largestFirst(!whole ? listed : [
    ...listed,
    { label: "(start-up)", bytes: application.startup_bytes, kind: "parameter" },
    { label: "(statements that are not on this page)", bytes: application.bytes - application.startup_bytes - total(listed), kind: "other" },
  ]);
  return {
    label: application.application || `${user}@${database}`, bytes: total(inner), kind: "application", inner,
    href: query({ view: "traffic", route, user, database, application: application.application }),
  };
}

/** `whole` says whether it shows all that the applications were sent, or only the statements that a search has found. */
export function picture({ applications, statements, totals }, whole) {
  const boxes = largestFirst(applications.map((each) => applicationBox(each, statements, whole)));
  const pixelsPerByte = HEIGHT / Math.max(1, total(boxes));

  function stack(all, level, top, outerHref) {
    const [x, width] = LEVELS[level];
    return all.map((box, i) => {
      const [y, height] = [top + total(all.slice(0, i)) * pixelsPerByte, box.bytes * pixelsPerByte];
      const [label, size] = [plain(box.label), `${bytes(box.bytes)} · ${percent(box.bytes / totals.bytes)}`];
      const href = box.href ?? outerHref;
      const lines = height > 2 * LINE + 6 ? [label, size] : height > LINE + 3 ? [`${size} · ${label}`] : [];
      return height >= 1 && [
        // The table below has the same links, so the keyboard need not pass through these.
        h("a", { href, class: `kind-${box.kind}`, tabindex: -1 },
          h("title", {}, `${label}\n${size}`),
          h("svg", { x: `${x}%`, y, width: `${width}%`, height: Math.max(1, height - 1) },
            h("rect", { width: "100%", height: "100%", rx: 3 }),
            lines.map((line, n) => h("text", { x: 8, y: LINE * (n + 1) - 2, class: n > 0 && "size" }, line)))),
        box.inner && stack(box.inner, level + 1, y, href),
      ];
    });
  }

  return h("svg", { id: "picture", width: "100%", height: HEIGHT + LINE + 6, role: "group", "aria-label": "The bytes by application, statement and column. The table below has the same figures." },
    ["Application", "Statement", "Column"].map((name, level) => h("text", { x: `${LEVELS[level][0]}%`, y: 12, class: "size" }, name)),
    stack(boxes, 0, LINE + 6));
}
