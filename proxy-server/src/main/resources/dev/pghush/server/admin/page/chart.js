import { h } from "./dom.js";
import { duration, rate, sum } from "./format.js";

/** Rates over the last `span` seconds, stacked. A step lasts `seconds` and has a rate for each of `kinds`. The latest comes first. */
export function chart(label, kinds, steps, seconds, span) {
  const points = steps.flatMap((rates, age) => [age, age + 1].map((edge) => ({ x: 1 - (edge * seconds) / span, rates })));
  const peak = Math.max(100, ...points.map((point) => sum(point.rates)));
  const magnitude = 10 ** Math.floor(Math.log10(peak));
  const top = Math.ceil(peak / magnitude) * magnitude;
  const edge = (count) => points.map((point) =>
    `${(100 * point.x).toFixed(2)},${(100 - (100 * sum(point.rates.slice(0, count))) / top).toFixed(2)}`);
  return h("div", { class: "chart" },
    h("div", { class: "scale" }, [top, top / 2, 0].map((value) => h("span", {}, rate(value)))),
    h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label },
      kinds.map((kind, i) => h("polygon", { class: `kind-${kind}`, points: [...edge(i + 1), ...edge(i).reverse()].join(" ") }))),
    h("div", { class: "span" }, h("span", {}, `${duration(span)} earlier`), h("span", {}, "latest")));
}
