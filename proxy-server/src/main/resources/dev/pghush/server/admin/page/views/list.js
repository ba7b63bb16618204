import { parameter } from "../address.js";
import { PAGE_ROWS, empty, offset, pager, searchBox, table, toolbar } from "../parts.js";
import { matches } from "../text.js";

/** One page of a list that came whole, with a search over all that its rows hold. */
export function searchedList({ rows, columns, key, hint, otherwise }) {
  const found = rows.filter((row) => matches(parameter("q"), [`${row.user}@${row.database}`, ...Object.values(row)]));
  const shown = found.slice(offset(), offset() + PAGE_ROWS);
  return [
    toolbar(searchBox(hint), pager(shown.length, found.length)),
    shown.length > 0 ? table(columns, shown, key) : empty(rows.length === 0 ? otherwise : "Nothing here matches."),
  ];
}
