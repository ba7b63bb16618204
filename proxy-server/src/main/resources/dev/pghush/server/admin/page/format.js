// Figures and times as people read them.

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const MONEY = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const number = (value) => WHOLE.format(value);
export const money = (value) => MONEY.format(value);
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const rate = (value) => `${bytes(value)}/s`;

export function bytes(value) {
  const units = ["B", "kB", "MB", "GB", "TB", "PB"];
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  return `${value.toFixed(unit === 0 || value >= 99.95 ? 0 : 1)} ${units[unit]}`;
}

/** Only all is 100%, and only none is 0%. */
export function percent(share) {
  if (share <= 0 || share >= 1) return share <= 0 ? "0%" : "100%";
  if (share < 0.001 || share > 0.999) return share < 0.001 ? "<0.1%" : ">99.9%";
  return `${(100 * share).toFixed(1)}%`;
}

/** In the reader's time zone, with the day unless it is today. */
export function time(instant) {
  const date = new Date(instant);
  return (date.toDateString() === new Date().toDateString() ? "" : `${DAY.format(date)} `) + CLOCK.format(date);
}

export function duration(seconds) {
  if (seconds < 120) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

/** Whether some SQL closes a bracket that it has not opened. A gap in it may have lost any brackets. */
function closesABracket(sql) {
  let depth = 0;
  return [...sql.split(" ...")[0]].some((letter) => (depth += letter === "(" ? 1 : letter === ")" ? -1 : 0) < 0);
}

/** A statement for one line. It keeps what follows its own FROM, since an ORM's list of columns says little. */
export function shortSql(sql) {
  const from = [...sql.matchAll(/(?<! distinct) from /gi)].find((each) => !closesABracket(sql.slice(each.index)))?.index;
  return from > 70 ? `${sql.slice(0, sql.lastIndexOf(" ", 45))} …${sql.slice(from)}` : sql || "(no SQL)";
}
