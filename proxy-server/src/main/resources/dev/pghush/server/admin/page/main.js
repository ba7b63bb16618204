// Keeps the view that the address names supplied with data, and draws it.
//
// A view has a `title` and a function `draw(data, overview)`. It may have `path()`, from which its data comes each second,
// or else `follow(redraw)` and `leave()`, to get its data by itself. `doubts(overview)` may say why there is none.

import { onChange, parameter, place, query } from "./address.js";
import { asksForToken } from "./api.js";
import { $, draw, h } from "./dom.js";
import { Feed } from "./feed.js";
import { empty, whyFailed } from "./parts.js";
import { alerts, facts, noteReplicas } from "./status.js";
import "./theme.js";
import floods from "./views/floods.js";
import routes from "./views/routes.js";
import rules from "./views/rules.js";
import sessions from "./views/sessions.js";
import site from "./views/site.js";
import sites from "./views/sites.js";
import statement from "./views/statement.js";
import tail from "./views/tail.js";
import traffic from "./views/traffic.js";

const TABS = { sites, traffic, tail, sessions, floods, rules, routes };

/** Addresses of 0.2.0 say "source" for a site. */
const VIEWS = new Map(Object.entries({ ...TABS, site, statement, source: site }));

/** The tab of each view that has none of its own. */
const PARENTS = new Map([[site, sites], [statement, traffic]]);

let view = null;
let subject = "";
let feed = null;

/** Where to scroll once the view has its data. */
let returnTo;

/** While the mouse's button is down the view stands still, so that a click ends where it began. */
let pressed = false;

const overview = new Feed(() => "api/overview", ({ data, error }) => {
  if (!error) noteReplicas(data);
  redraw();
});

function redraw() {
  const feeds = [overview, feed].filter(Boolean);
  const hadFocus = $("main").contains(document.activeElement);
  document.body.classList.toggle("old", feeds.some((each) => each.old));
  draw($("#alerts"), !asksForToken() && alerts(feeds));
  draw($("#facts"), overview.data && facts(overview.data));
  draw($("nav"), Object.entries(TABS).map(([name, tab]) => h("a", {
    href: query({ view: tab === sites ? "" : name }),
    "aria-current": tab === (PARENTS.get(view) ?? view) && "page",
  }, tab.title)));
  if (!pressed) draw($("main"), overview.data && h("div", { key: subject, class: "view" }, content()));
  if (returnTo !== undefined && !pressed && overview.data && (!feed || feed.current)) {
    scrollTo(0, returnTo);
    returnTo = undefined;
  }
  if (hadFocus && document.activeElement === document.body) $("main").focus({ preventScroll: true });
}

function content() {
  if (!feed || feed.data) return view.draw(feed?.data, overview.data);
  if (!feed.error) return empty("Loading…");
  return [empty(whyFailed(feed.error)), view.doubts?.(overview.data)];
}

function followAddress() {
  const wanted = VIEWS.get(parameter("view")) ?? sites;
  const wantedSubject = `${wanted.title} ${wanted === traffic ? "" : parameter("site")} ${parameter("id")}`;
  returnTo = place();
  if (wantedSubject === subject) {
    feed?.refresh();
  } else {
    view?.leave?.();
    feed?.stop();
    [view, subject] = [wanted, wantedSubject];
    feed = view.path ? new Feed(view.path, redraw) : null;
    document.title = `${view.title} · pghush`;
    returnTo ??= 0;
  }
  view.follow?.(redraw);
  redraw();
}

// A list or a menu of the browser's own keeps the button's release to itself.
addEventListener("pointerdown", (event) => (pressed = event.button === 0 && !event.target.closest("select")));
addEventListener("pointermove", (event) => (pressed &&= event.buttons !== 0));
for (const release of ["pointerup", "pointercancel", "blur"]) addEventListener(release, () => (pressed = false));

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input") && $("#search")) {
    event.preventDefault();
    $("#search").focus();
  }
});

// Figures also grow old while a request hangs, and then no answer comes to draw them.
setInterval(() => (overview.old || feed?.old) && redraw(), 1000);

// The browser slows a hidden tab's timers down, so its figures may be a minute old.
addEventListener("visibilitychange", () => {
  if (!document.hidden) [overview, feed].forEach((each) => each?.refresh());
  view.follow?.(redraw);
  redraw();
});

onChange(followAddress);
followAddress();
