// Everything that the API returns is users' data. It enters the page as text nodes only, never as markup.

const KINDS = ["rows", "copy", "notification", "parameter", "error", "other", "notice"];
const CHART_SECONDS = 120;

const $ = (selector) => document.querySelector(selector);
const samples = [];
const sort = { key: "bytes", descending: true };
let report = { offenders: [] };

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function ofKind(node, kind) {
  node.style.setProperty("--kind", `var(--${kind})`);
  return node;
}

function bytes(value) {
  const units = ["B", "kB", "MB", "GB", "TB", "PB"];
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  return `${value.toFixed(unit === 0 || value >= 99.95 ? 0 : 1)} ${units[unit]}`;
}

const number = (value, digits = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const row = (...cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, ...[cell].flat())));

function fill(table, rows, otherwise) {
  const nothing = element("tr", {}, element("td", { colSpan: 4, className: "quiet" }, otherwise));
  $(`${table} tbody`).replaceChildren(...(rows.length > 0 ? rows : [nothing]));
}

function drawHeadline(overview) {
  const received = sum(Object.values(overview.upstream_bytes));
  const notices = overview.upstream_bytes.notice;
  const scale = Math.max(1, received, overview.delivered_bytes);
  const bar = (id, noticeBytes) => {
    const parts = [["rows", received - notices], ["notice", noticeBytes]].map(([kind, size]) => {
      const part = ofKind(element("span", {}), kind);
      part.style.width = percent(size / scale);
      return part;
    });
    $(id).replaceChildren(...parts);
  };
  $("#share").textContent = percent(notices / Math.max(1, received));
  $("#received").textContent = bytes(received);
  $("#delivered").textContent = bytes(overview.delivered_bytes);
  bar("#received-bar", notices);
  bar("#delivered-bar", Math.max(0, overview.delivered_bytes - (received - notices)));
  $("#saved").textContent = report.mode === "observe"
    ? `The rules would suppress ${bytes(overview.suppressible_bytes)}.`
    : `The rules have suppressed ${bytes(overview.suppressed_bytes)}.`;
}

function drawTraffic(overview) {
  const now = overview.uptime_millis / 1000;
  if (samples.at(-1)?.time >= now) samples.length = 0; // The proxy has restarted.
  samples.push({ time: now, totals: overview.upstream_bytes });
  while (samples[0].time < now - CHART_SECONDS - 1) samples.shift();

  const points = samples.slice(1).map((sample, i) => ({
    x: CHART_SECONDS - (now - sample.time),
    rates: KINDS.map((kind) => (sample.totals[kind] - samples[i].totals[kind]) / (sample.time - samples[i].time)),
  }));
  const peak = Math.max(1000, ...points.map((point) => sum(point.rates)));
  const magnitude = 10 ** Math.floor(Math.log10(peak));
  const top = Math.ceil(peak / magnitude) * magnitude;
  const edge = (kinds) => points.map((point) => `${point.x},${100 - (100 * sum(point.rates.slice(0, kinds))) / top}`);

  $("#chart").replaceChildren(...KINDS.map((kind, i) => {
    const area = document.createElementNS($("#chart").namespaceURI, "polygon");
    area.setAttribute("points", [...edge(i + 1), ...edge(i).reverse()].join(" "));
    return ofKind(area, kind);
  }));
  $("#scale").replaceChildren(...[top, top / 2, 0].map((rate) => element("span", {}, `${bytes(rate)}/s`)));
  $("#legend").replaceChildren(...KINDS.map((kind, i) => {
    const rate = element("span", { className: "quiet" }, `${bytes(points.at(-1)?.rates[i] ?? 0)}/s`);
    return ofKind(element("li", {}, `${kind} `, rate), kind);
  }).reverse());
}

function source(offender) {
  const place = offender.site || "No function";
  const facts = [
    `${offender.user}@${offender.database}`,
    offender.application,
    offender.caller && `called by ${offender.caller}`,
    offender.statement,
    offender.context_share > 0.5 && `${percent(offender.context_share)} is CONTEXT`,
  ];
  return [
    element("strong", {}, place),
    element("span", { className: `pill ${offender.severity}` }, offender.severity),
    element("code", {}, offender.template),
    element("small", {}, facts.filter(Boolean).join(" · ")),
  ];
}

async function copy(rule) {
  // A page that is neither local nor on HTTPS has no clipboard, so the rule is always shown too.
  const copied = await navigator.clipboard?.writeText(rule).then(() => true, () => false);
  const text = element("code", {}, rule);
  $("#copied").hidden = false;
  $("#copied").replaceChildren(`# ${copied ? "Copied. Paste it" : "Copy this"} at the top of your rules.\n`, text);
  if (!copied) getSelection().selectAllChildren(text);
}

function drawOffenders() {
  const observing = report.mode === "observe";
  $("#cut-heading").textContent = observing ? "Would cut" : "Cut";
  $("#projection").textContent = `* projected from the time so far, at ${report.cost_per_gb} a GB`;
  $("#offenders").hidden = report.offenders.length === 0;
  $("#empty").hidden = report.offenders.length > 0;
  $("#empty-reason").textContent = report.attribution
    ? "No notices yet. To see one arrive, run this through the proxy:"
    : "Attribution is off. Set attribution.enabled = true, restart, and run this through the proxy:";

  const headings = [...document.querySelectorAll("#offenders th")].map((heading) => heading.textContent);
  const focused = document.activeElement.dataset.source;
  const rows = report.offenders
    .map((each) => ({ ...each, cut: (observing ? each.suppressible_bytes : each.suppressed_bytes) / each.bytes }))
    .sort((a, b) => (a[sort.key] > b[sort.key]) - (a[sort.key] < b[sort.key]));
  if (sort.descending) rows.reverse();
  $("#offenders tbody").replaceChildren(...rows.map((each) => {
    const button = element("button", { type: "button", onclick: () => copy(each.suggested_rule) }, "Copy rule");
    button.dataset.source = [each.site_id, each.database, each.user, each.application].join();
    button.disabled = each.suggested_rule === "";
    const line = row(
      source(each), number(each.notices), bytes(each.bytes), percent(each.traffic_share), percent(each.cut),
      `${bytes(each.recent_bytes_per_second)}/s`, number(each.projected_monthly_gb, 1),
      number(each.projected_monthly_cost, 2), button);
    for (let i = 1; i < headings.length; i++) line.cells[i].dataset.label = headings[i];
    return line;
  }));
  // Redrawing must not take the keyboard's place away.
  [...document.querySelectorAll("[data-source]")].find((button) => button.dataset.source === focused)
    ?.focus({ preventScroll: true });
}

function draw(overview) {
  $("#route").textContent = `${overview.listen} → ${overview.upstream}`;
  Object.assign($("#mode"), { hidden: false, textContent: report.mode });
  $("#open").textContent = `${number(overview.sessions_open)} of ${number(overview.sessions_limit)}`;
  drawHeadline(overview);
  drawTraffic(overview);
  drawOffenders();
  fill("#rules", overview.rules.map((rule) => row(
    [element("strong", {}, rule.name), element("small", {}, rule.action)],
    number(rule.matched), bytes(rule.suppressed_bytes), bytes(rule.suppressible_bytes),
  )), "There are no rules, so notices are only counted.");
  fill("#sessions", overview.sessions.map((each) =>
    row(`${each.user}@${each.database}`, each.application, number(each.notices))), "Nobody is connected.");
}

async function get(path) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(path, { headers, signal: AbortSignal.timeout(5000) });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response.json();
}

function trouble(sentence) {
  Object.assign($("#trouble"), { hidden: !sentence, textContent: sentence });
}

async function refresh() {
  try {
    const [overview, offenders, open] = await Promise.all(["api/overview", "api/offenders?limit=25", "api/sessions?limit=20"].map(get));
    report = offenders;
    const { replica, in_force: { routes: [route] } } = overview.replicas[0];
    draw({ ...replica, ...route, ...overview.traffic, sessions: open.sessions });
    $("#board").hidden = false;
    trouble("");
  } catch (error) {
    if (error.status === 401) {
      trouble(sessionStorage.getItem("token") ? "That is not the admin token." : "");
      $("#board").hidden = true;
      $("#login").hidden = false;
      $("#token").focus();
      return;
    }
    trouble(error.status ? error.message : "The proxy does not answer. Trying again.");
  }
  setTimeout(refresh, 1000);
}

$("#login").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", $("#token").value.replace(/[^!-~]/g, ""));
  $("#login").reset();
  $("#login").hidden = true;
  refresh();
});

for (const button of document.querySelectorAll("[data-sort]")) {
  button.addEventListener("click", () => {
    sort.descending = sort.key === button.dataset.sort ? !sort.descending : button.dataset.sort !== "function";
    sort.key = button.dataset.sort;
    $("[aria-sort]").removeAttribute("aria-sort");
    button.parentElement.setAttribute("aria-sort", sort.descending ? "descending" : "ascending");
    drawOffenders();
  });
}

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";
$("#theme").addEventListener("click", () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
});

refresh();
