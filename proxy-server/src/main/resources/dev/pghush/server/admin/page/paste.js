// The dialog that hands over a site's rule, and says where to paste it.

import { query } from "./address.js";
import { get } from "./api.js";
import { $, draw, h } from "./dom.js";
import { button, siteName } from "./parts.js";
import { joined, text } from "./text.js";

const dialog = $("dialog");
let latest = null;

/** A button that opens the dialog for the site of a row. */
export const copyButton = (row) => row.suggested_rule && button("Copy rule", () => open(row), { class: "copy" });

async function open(row) {
  latest = row;
  const show = (...content) => draw(dialog,
    h("h2", {}, "A rule for ", text(siteName(row))),
    content,
    button("Close", () => dialog.close(), { id: "close" }));
  show(h("p", {}, "Asking the proxy…"));
  dialog.showModal();
  const answer = await get(`api/source${query({ site: row.site_id })}`).catch((error) => ({ error }));
  if (latest !== row || !dialog.open) return;
  if (answer.error) {
    show(h("p", { class: "bad" }, "Nothing was copied. ", answer.error.status ? text(answer.error.message) : "The proxy does not answer."));
    return;
  }

  const { pastes } = answer;
  const answers = [];
  const copy = async (i) => {
    answers.length = 0;
    answers[i] = await copied(dialog.querySelector(`#paste-${i} pre`)) ? "Copied." : "Selected. Copy it with Ctrl+C or ⌘C.";
    showAll();
  };
  const showAll = () => show(
    pastes.length === 0 && h("p", {}, "No route of this site is in force any more."),
    pastes.map((paste, i) => h("section", { id: `paste-${i}` },
      h("p", { class: "where" }, pastes.length > 1 && ["For ", joined(paste.routes, ", "), ": "], text(paste.where)),
      paste.text && h("div", { class: "toolbar" },
        button("Copy", () => copy(i)),
        h("strong", { class: "answer", role: "status" }, answers[i])),
      paste.text && h("pre", {}, paste.text))),
    h("p", { id: "note" }, text(answer.sum.suggestion_note)),
    h("p", { class: "warning" }, "Save the file before you copy another rule. A second list of rules would replace the first."),
    h("p", { class: "quiet" }, "The proxy applies the file when you save it. The rule cuts nothing while the proxy only observes, ",
      "or while it stands below a rule that takes the same notices. If your file has its rules in another form, ",
      h("code", {}, "pghush suggest --config FILE --write"), " adds the rules for all floods."));
  showAll();
  const first = pastes.findIndex((paste) => paste.text);
  if (first >= 0) await copy(first);
}

/** A page that is neither local nor on HTTPS has no clipboard API. The older command may work, and else the text stays selected. */
async function copied(element) {
  if (await navigator.clipboard?.writeText(element.textContent).then(() => true, () => false)) return true;
  getSelection().selectAllChildren(element);
  return document.execCommand("copy");
}
