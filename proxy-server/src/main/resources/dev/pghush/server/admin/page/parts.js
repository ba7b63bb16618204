// The pieces that several views are made of.

import { changed, go, parameter, query } from "./address.js";
import { h } from "./dom.js";
import { bytes, money, number, percent, rate } from "./format.js";
import { block, joined, plain, text } from "./text.js";

export const PAGE_ROWS = 25;

export const quiet = (...content) => h("span", { class: "quiet" }, content);
export const small = (...content) => h("small", {}, content);
export const code = (value) => h("code", {}, text(value));
export const strong = (value) => h("strong", {}, text(value));
export const pill = (word, kind = "") => h("span", { class: `pill ${kind}` }, word);
export const link = (values, ...content) => h("a", { href: query(values) }, content);
export const button = (label, onclick, properties) => h("button", { type: "button", onclick, ...properties }, label);
export const empty = (...sentence) => h("p", { class: "empty" }, sentence);
export const toolbar = (...controls) => h("div", { class: "toolbar", key: "toolbar" }, controls);
export const account = (row) => [text(row.user), "@", text(row.database)];
export const siteName = (row) => row.site || "No function";
export const siteLink = (row) => link({ view: "site", site: row.site_id }, strong(siteName(row)));

export const card = (id, heading, ...content) => h("section", { id, class: "card" }, h("h2", {}, heading), content);

/** Names with their values. A pair without a value is left out. */
export const pairs = (all, kind = "pairs") => h("dl", { class: kind }, Object.entries(all).map(([name, value]) =>
  value && h("div", { key: name }, h("dt", {}, name), h("dd", {}, value))));

/**
 * A table. A column has a `label` and makes a `cell` of a row. It holds a figure, unless its `kind` is "words" or "action".
 * On a narrow screen each row becomes a block, in which the labels stand by the cells.
 */
export function table(columns, rows, key) {
  const shown = columns.filter(Boolean);
  return h("table", {},
    h("thead", {}, h("tr", {}, shown.map((column) =>
      h("th", { class: column.kind, "aria-sort": column.sorted }, column.heading ?? column.label)))),
    h("tbody", {}, rows.map((row) => h("tr", { key: key(row) }, shown.map((column) =>
      h("td", { class: column.kind, "data-label": column.label }, column.cell(row)))))));
}

/** A column whose heading sorts the list by it. */
export function sortable(sort, column) {
  const usual = sort === "site" ? "asc" : "desc";
  const order = (parameter("sort") || "bytes") === sort && (parameter("order") || usual);
  const next = order ? { asc: "desc", desc: "asc" }[order] : usual;
  return {
    ...column,
    sorted: order && `${order}ending`,
    heading: h("a", { id: `sort-${sort}`, href: changed({ sort, order: next === usual ? "" : next }) }, column.label),
  };
}

export const searchBox = (hint) => h("input", {
  id: "search", type: "search", maxlength: 200, placeholder: hint, "aria-label": hint, "aria-keyshortcuts": "/",
  autocomplete: "off", spellcheck: "false", value: parameter("q"),
  oninput: (event) => go(changed({ q: event.target.value }), { replace: true }),
});

/** A list that sets a parameter. `options` are pairs of a value and its words. */
export function choice(name, label, options) {
  const chosen = parameter(name);
  const all = options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];
  return h("select",
    { id: `choose-${name}`, "aria-label": label, value: chosen, onchange: (event) => go(changed({ [name]: event.target.value })) },
    all.map(([value, words]) => h("option", { key: value, value }, plain(words))));
}

/** A button that takes a filter away, if that filter is set. */
export const chip = (name, shown = parameter(name)) => parameter(name)
  && button([`${name}: `, text(shown), " ×"], () => go(changed({ [name]: "" })), { key: name, class: "chip" });

export const offset = () => (/^\d{1,6}$/.test(parameter("offset")) ? Number(parameter("offset")) : 0);

/** Says which rows of a list are shown, and leads to the rest. */
export function pager(shown, total) {
  const from = offset();
  // A button that is disabled outright would drop the keyboard's focus.
  const step = (label, id, to, possible) =>
    button(label, () => possible && go(changed({ offset: to })), { id, "aria-disabled": String(!possible) });
  const range = from > 0 && shown > 0 ? `${number(from + 1)}–${number(from + shown)}` : number(shown);
  return h("div", { class: "pager", key: "pager" },
    h("span", { id: "shown" }, `${range} of ${number(total)}`),
    (from > 0 || shown < total) && [
      step("Previous", "previous", Math.max(0, Math.min(from, total) - PAGE_ROWS), from > 0),
      step("Next", "next", from + PAGE_ROWS, from + shown < total),
    ]);
}

export const rateNow = (row) =>
  h("span", { class: "now" }, row.recent_bytes_per_second > 0 ? rate(row.recent_bytes_per_second) : quiet("quiet"));

/** What the rules take from a site's latest notices, and what the observing ones would take. */
export const cutNow = (row) => h("span", { class: "now cut" }, row.recent_bytes_per_second > 0
  ? [percent(row.recent_suppressed_share), row.recent_suppressible_share > 0 && small(`would cut ${percent(row.recent_suppressible_share)}`)]
  : quiet("–"));

/** The same in bytes, since the start. */
export const cutBytes = (row) =>
  [bytes(row.suppressed_bytes), row.suppressible_bytes > 0 && small(`would cut ${bytes(row.suppressible_bytes)}`)];

/** One notice with all its texts. */
export const notice = (one, more) => [
  pairs({
    Message: block(one.message),
    Detail: one.detail && block(one.detail),
    Context: one.context && block(one.context),
    Session: joined([`pid ${one.pid}`, one.client, account(one), one.application]),
    Through: joined([`route ${one.route}`, one.replica]),
    ...more,
  }),
  one.shortened && h("p", { class: "quiet" }, "A text that ends in [...] was too long to keep whole."),
];

/** The projection for a month. The proxy gives none until it has counted for a minute. */
export const monthly = (row) => row.projected_monthly_gb > 0
  ? [bytes(row.projected_monthly_gb * 1e9), small(`costs ${money(row.projected_monthly_cost)}`)]
  : quiet("too early");
