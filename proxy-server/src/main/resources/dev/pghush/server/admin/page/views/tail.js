// The notices that are being cut, as they come. The page keeps only the latest, and draws them twice a second.

import { parameter, parameters, query } from "../address.js";
import { $, h } from "../dom.js";
import { followEvents } from "../events.js";
import { counted, time } from "../format.js";
import { button, card, chip, choice, code, empty, notice, pill, quiet, searchBox, siteLink, siteName, toolbar } from "../parts.js";
import { allRoutes } from "../status.js";
import { matches, text } from "../text.js";

const KEPT_LINES = 100;
const PREVIEW_LENGTH = 200;
const DRAW_MILLIS = 500;

let lines = [];
let received = 0;
let lost = 0;
let gap = null;
let opened = null;
let paused = false;

/** The latest time in which the page did not listen: `from` when, and `to` when once it listens again. */
let deaf = null;
let trouble = null;
let path = "";
let disconnect = null;
let timer = null;
let redraw;

const wanted = (line) => matches(parameter("q"), [`${line.user}@${line.database}`, line.application, `route ${line.route}`, `pid ${line.pid}`,
  line.client, line.site, line.severity, line.rule, line.message, line.detail, line.context, line.fields.hint, line.fields.sqlstate]);

function take(name, event) {
  if (name === "lost") {
    lost += event.lost;
  } else if (name === "missing") {
    gap = { ...event, time: Date.now() };
  } else if (name === "" && wanted(event)) {
    lines.unshift({ ...event, number: ++received });
    lines.length = Math.min(lines.length, KEPT_LINES);
  }
  redrawSoon();
}

function redrawSoon() {
  timer ??= setTimeout(() => {
    timer = null;
    redraw();
  }, DRAW_MILLIS);
}

function stopListening() {
  if (trouble === false) deaf = { from: Date.now() };
  trouble = null;
}

/**
 * A tail that is paused or hidden has no connection. It then costs the proxy nothing, and takes none of the six connections
 * that a browser allows to one address for all its tabs together.
 */
function setPaused(pause) {
  paused = pause;
  if (pause || document.hidden) {
    stopListening();
    disconnect?.();
    disconnect = null;
  } else {
    disconnect ??= followEvents(path, take, (error) => {
      if (error) stopListening();
      else if (deaf) deaf.to = Date.now();
      trouble = error ?? false;
      redrawSoon();
    });
  }
}

/** Stops the list as it is on the screen. Lines that came since it was drawn would push the reader's line away. */
function hold(shown) {
  if (paused) return;
  lines = shown;
  setPaused(true);
  redrawSoon();
}

function toggle(shown) {
  if (paused) setPaused(false);
  else hold(shown);
  redraw();
}

function show(line) {
  const before = opened;
  opened = line;
  redraw();
  $(line ? "#opened button" : `#line-${before.number}`)?.focus();
}

function state() {
  if (paused || document.hidden) return pill("paused", "warning");
  if (trouble) return pill(trouble.status ? text(trouble.message) : "not connected; trying again", "bad");
  return trouble === null ? pill("connecting") : pill("live", "good");
}

const row = (line, shown) => h("li", { key: line.number }, button([
  quiet(time(line.time)),
  h("span", {}, text(siteName(line))),
  h("span", {}, code(line.message.slice(0, PREVIEW_LENGTH).toWellFormed())),
  h("span", { class: "quiet" }, line.observed && "would be cut: ", text(line.rule)),
], () => {
  hold(shown);
  show(line);
}, { id: `line-${line.number}`, onfocus: () => hold(shown), "aria-current": line === opened && "true" }));

const details = (line) => h("section",
  { id: "opened", class: "card", onkeydown: (event) => event.key === "Escape" && show(null) },
  h("h2", {}, siteLink(line), " ", pill(line.severity, line.severity), button("Close", () => show(null))),
  notice(line, { Received: time(line.time), [line.observed ? "Would be cut by" : "Cut by"]: text(line.rule) }));

export default {
  title: "Tail",

  follow(draw) {
    redraw = draw;
    const asked = `api/tail${query(parameters("rule", "site"))}`;
    if (asked !== path) {
      setPaused(true);
      [path, lines, lost, gap, deaf, opened, paused] = [asked, [], 0, null, null, null, false];
    }
    setPaused(paused);
  },

  leave() {
    setPaused(true);
    path = "";
  },

  draw(_, overview) {
    const kept = [...lines];
    const found = kept.filter(wanted);
    const rules = new Set(allRoutes(overview).flatMap((route) => route.rules.map((rule) => rule.name)));
    const names = allRoutes(overview).flatMap((route) => [...route.rules, ...route.mutes]).map((each) => each.name);
    const allListed = allRoutes(overview).every((route) => route.rules.length === route.rule_count);
    const unknown = parameter("rule") && allListed && !names.includes(parameter("rule"));
    return h("div", { class: opened ? "halves" : "" },
      card("tail", ["Tail ", h("span", { id: "tail-state" }, state()), " ", quiet("the notices that the rules cut, or would cut")],
        toolbar(
          searchBox("Filter by message, site, user, pid"),
          choice("rule", "Rule", [["", "Any rule"], ...[...rules].map((name) => [name, name])]),
          chip("site", lines[0]?.site || parameter("site")),
          button(paused ? "Resume" : "Pause", () => toggle(kept), { id: "pause" })),
        h("p", { id: "lost", class: "quiet" },
          `The latest ${counted(found.length, "line")}. `,
          lost > 0 && `${counted(lost, "notice")} came too fast to be shown. `,
          "Open a line to read it; that pauses the tail."),
        lost > 0 && parameter("q") && h("p", { id: "unsearched", class: "warning" },
          "The filter has not seen the notices that came too fast. To catch a rare one, choose its rule, or tail its site."),
        deaf?.to && h("p", { id: "deaf", class: "quiet" }, `The page did not listen from ${time(deaf.from)} to ${time(deaf.to)}.`),
        gap && h("p", { class: "warning" }, `At ${time(gap.time)} a replica's lines did not come. `, text(`${gap.address}: ${gap.reason}`)),
        found.length > 0 ? h("ol", { class: "tail" }, found.map((line) => row(line, kept))) : empty(unknown ? "No rule in force has this name." : "Nothing yet.")),
      opened && details(opened));
  },
};
