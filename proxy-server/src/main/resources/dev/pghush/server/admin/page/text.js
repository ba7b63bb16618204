// Every text that comes from a database or a file is shown through this module.

import { h } from "./dom.js";

/** What has no shape of its own, or turns the writing around. The two joiners are part of Persian words and of emoji. */
const INVISIBLE = /((?![\u200c\u200d])[\p{C}\p{Zl}\p{Zp}])/u;

const code = (character) => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
const name = (character) => ({ "\n": "\\n", "\t": "\\t", "\r": "\\r" })[character] ?? code(character);

/** Splitting puts what was matched at the odd places. */
const spelled = (value, kept) => value.split(INVISIBLE).map((part, i) =>
  i % 2 === 0 || kept.includes(part) ? part : h("span", { class: "escape", dir: "ltr" }, name(part)));

/** A text on one line. Its direction is its own, and does not reach its neighbours. */
export const text = (value) => h("bdi", {}, spelled(value, ""));

/** A text with its line breaks. */
export const block = (value) => h("pre", { class: "lines", steady: true }, spelled(value, "\n\t"));

/** A text for a place that cannot hold elements. */
export const plain = (value) => value.split(INVISIBLE).map((part, i) => (i % 2 ? `[${name(part)}]` : part)).join("");

/** Some parts with a separator between them. Those that are empty are left out. */
export const joined = (parts, separator = " · ") =>
  parts.filter(Boolean).map((part, i) => [i > 0 && separator, typeof part === "string" ? text(part) : part]);

/** Whether each word of a search stands in one of some values, in any letter case. */
export function matches(search, values) {
  const all = values.join("\n").toLowerCase();
  return search.toLowerCase().split(/\s+/).every((word) => all.includes(word));
}
