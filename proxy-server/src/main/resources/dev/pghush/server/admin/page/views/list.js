import { parameter } from "../address.js";
import { ACCOUNT, PAGE_ROWS, chip, empty, offset, pager, searchBox, table, toolbar } from "../parts.js";
import { matches } from "../text.js";

/** A row's texts, also as the page words them. */
const texts = (row) => [`pid ${row.pid}`, `${row.user}@${row.database}`, `route ${row.route}`, row.rule && `rule ${row.rule}`,
  row.client, row.application, row.site, row.site_id, row.state, row.statement, row.replica];

/** One page of a list that came whole, with a search over its rows' texts, and filters on whose they are. */
export function searchedList({ rows, columns, key, hint, otherwise, controls }) {
  const found = rows.filter((row) =>
    ACCOUNT.every((name) => ["", row[name]].includes(parameter(name))) && matches(parameter("q"), texts(row)));
  const shown = found.slice(offset(), offset() + PAGE_ROWS);
  const none = rows.length === 0 ? otherwise : found.length === 0 ? "Nothing here matches." : "The list ends before this page.";
  return [
    toolbar(searchBox(hint), controls, ACCOUNT.map((name) => chip(name)), pager(shown.length, found.length)),
    shown.length > 0 ? table(columns, shown, key) : empty(none),
  ];
}
