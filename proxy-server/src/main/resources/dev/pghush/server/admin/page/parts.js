// The pieces that several views are made of.

import { changed, go, parameter, query } from "./address.js";
import { h } from "./dom.js";
import { bytes, duration, money, number, percent, rate } from "./format.js";
import { block, joined, plain, text } from "./text.js";

export const PAGE_ROWS = 25;

/** The names that tell whose a row is. Each is also a filter. */
export const ACCOUNT = ["route", "user", "database", "application"];

export const quiet = (...content) => h("span", { class: "quiet" }, content);
export const small = (...content) => h("small", {}, content);
export const code = (value) => h("code", {}, text(value));
export const strong = (value) => h("strong", {}, text(value));
export const pill = (word, kind = "") => h("span", { class: `pill ${kind}` }, word);
export const link = (values, ...content) => h("a", { href: query(values) }, content);
export const button = (label, onclick, properties) => h("button", { type: "button", onclick, ...properties }, label);
export const empty = (...sentence) => h("p", { class: "empty" }, sentence);
export const whyFailed = (error) => (error.status ? text(error.message) : "The proxy does not answer.");
export const toolbar = (...controls) => h("div", { class: "toolbar", key: "toolbar" }, controls);
export const account = (row) => [text(row.user), "@", text(row.database)];
export const siteName = (row) => row.site || "No function";
export const siteLink = (row) => link({ view: "site", site: row.site_id }, strong(siteName(row)));

/** A name of a row, as a link that shows only the rows with that name. `to` makes the address from that filter. */
export const filter = (row, name, to = changed) =>
  row[name] && h("a", { class: "filter", href: to({ [name]: row[name] }), title: `Only this ${name}` }, text(row[name]));

/** Whose a row is, as such links. */
export const whose = (row, routed, to) => joined([
  [filter(row, "user", to), "@", filter(row, "database", to)], filter(row, "application", to), routed && ["route ", filter(row, "route", to)],
]);

export const card = (id, heading, ...content) => h("section", { id, class: "card" }, h("h2", {}, heading), content);

/** Names with their values. A pair without a value is left out. */
export const pairs = (all, kind = "pairs") => h("dl", { class: kind }, Object.entries(all).map(([name, value]) =>
  value && value.length !== 0 && h("div", { key: name }, h("dt", {}, name), h("dd", {}, value))));

/**
 * A table. A column has a `label` and makes a `cell` of a row. It holds a figure, unless its `kind` is "words" or "action".
 * On a narrow screen each row becomes a block, in which the labels stand by the cells.
 */
export function table(columns, rows, key) {
  const shown = columns.filter(Boolean);
  return h("table", {},
    h("thead", {}, h("tr", {}, shown.map((column) =>
      h("th", { class: column.kind, "aria-sort": column.sorted }, column.heading ?? (column.kind === "action" ? h("span", { class: "unseen" }, "Action") : column.label))))),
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

const labelled = (fields, ...names) => joined(names.map((name) => fields[name] && [quiet(`${name.replace("_", " ")} `), text(fields[name])]));

/** One notice with all its fields. */
export const notice = ({ fields, ...one }, more) => [
  pairs({
    Message: block(one.message),
    Detail: one.detail && block(one.detail),
    Hint: fields.hint && block(fields.hint),
    "Internal query": fields.internal_query && block(fields.internal_query),
    Context: one.context && block(one.context),
    SQLSTATE: joined([fields.sqlstate ?? one.sqlstate]),
    About: labelled(fields, "schema", "table", "column", "data_type", "constraint", "position", "internal_position"),
    "In the server's code": joined([fields.routine, [fields.file, fields.line].filter(Boolean).join(":")]),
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

/** The footnote to the projections of a report. A replica that has just started has no part in them. */
export function projectedFrom({ uptime_seconds: seconds, cost_per_gb: cost, replicas }) {
  const young = replicas.filter((replica) => replica.uptime_millis < 60_000);
  return small(`* Projected from the time so far, up to ${duration(seconds)}, at ${cost} a GB. A proxy projects nothing in its first minute.`,
    young.length > 0 && young.length < replicas.length
      && h("span", { class: "warning" }, " So these are too low: they leave out ", joined(young.map((replica) => replica.name), ", "), "."));
}
