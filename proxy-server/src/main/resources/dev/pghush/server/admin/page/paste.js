// The dialog that hands over a site's rule, and says where to paste it. It follows the proxy for as long as it is open.

import { $, draw, h } from "./dom.js";
import { Feed } from "./feed.js";
import { counted } from "./format.js";
import { account, button, siteName, whyFailed } from "./parts.js";
import { joined, text } from "./text.js";

const dialog = $("dialog");
let feed = null;

/** A button that opens the dialog for the site of a row. With `whose`, it also offers a rule for only those sessions. */
export const copyButton = (row, whose) => row.suggested_rule && button("Copy rule", () => open(row, whose), { class: "copy" });

dialog.addEventListener("close", () => dialog.open || feed.stop());

function open(row, whose) {
  let narrow = false;
  let offered = false;
  let copy = null;

  const pastes = () => (narrow ? feed.data.narrow_pastes : feed.data.pastes);

  async function copyPart(id) {
    const element = dialog.querySelector(`#${id} pre`);
    copy = { id, of: element.textContent, answer: await copied(element) ? "Copied." : "Selected. Copy it with Ctrl+C or ⌘C." };
    show();
  }

  function copyRule() {
    const first = pastes().findIndex((paste) => paste.text);
    if (first >= 0) copyPart(`paste-${first}`);
  }

  const part = (id, where, content) => h("section", { id },
    h("p", { class: "where" }, where),
    content && h("div", { class: "toolbar" },
      button("Copy", () => copyPart(id)),
      h("strong", { class: "answer", role: "status" }, copy?.id === id && copy.of === content && copy.answer)),
    content && h("pre", {}, content));

  const scope = (value, ...words) => h("label", {},
    h("input", {
      id: value ? "narrow" : "wide", type: "radio", name: "scope", checked: narrow === value,
      onchange: () => {
        narrow = value;
        show();
        copyRule();
      },
    }), words);

  const offer = ({ sum, total, narrow_pastes: narrowed }) => [
    h("p", { id: "scope", class: !narrow && total > 1 && "warning" }, narrow
      ? "The rule cuts this site only for these sessions."
      : `The rule cuts this site for all users and applications. It has ${counted(total, "row")} in the list of sites.`),
    narrowed.length > 0 && h("div", { class: "toolbar", role: "radiogroup", "aria-label": "Whose notices to cut" },
      scope(false, "For everyone"),
      scope(true, "Only for ", joined([account(whose), whose.application || "no application name"]))),
    whose && narrowed.length === 0 && pastes().length > 0
      && h("p", { class: "quiet" }, "No rule can name only this row, since a rule takes * and ? in a name for wildcards."),
    pastes().length === 0 && h("p", {}, "No route of this site is in force any more."),
    pastes().map((paste, i) => [
      pastes().length > 1 && h("h3", {}, "For ", joined(paste.routes, ", ")),
      paste.list_text && part(`list-${i}`, text(paste.list_where), paste.list_text),
      part(`paste-${i}`, text(paste.where), paste.text),
    ]),
    h("p", { id: "note" }, text(sum.suggestion_note)),
    h("p", { class: "quiet" }, "The rule cuts nothing while the proxy only observes, or while it stands below a rule that takes the same notices."),
  ];

  const show = () => draw(dialog,
    h("h2", {}, "A rule for ", text(siteName(row))),
    feed.error ? h("p", { class: "bad" }, whyFailed(feed.error))
      : feed.data ? offer(feed.data) : h("p", {}, "Asking the proxy…"),
    button("Close", () => dialog.close(), { id: "close" }));

  feed?.stop();
  // An empty name is a name too, so these are all sent.
  feed = new Feed(() => `api/source?${new URLSearchParams({ site: row.site_id, ...whose })}`, ({ error }) => {
    show();
    if (!error && !offered) copyRule();
    offered ||= !error;
  });
  show();
  dialog.showModal();
}

/** A page that is neither local nor on HTTPS has no clipboard API. The older command may work, and else the text stays selected. */
async function copied(element) {
  if (await navigator.clipboard?.writeText(element.textContent).then(() => true, () => false)) return true;
  getSelection().selectAllChildren(element);
  return document.execCommand("copy");
}
