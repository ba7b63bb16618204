// Requests to the proxy, and the token that they need.

import { $ } from "./dom.js";

const TIMEOUT_MILLIS = 10_000;

/** A token is printable ASCII, and the headers of a request may have 8 KiB. No other text can even be sent. */
const SENDABLE = /^[!-~]{1,8000}$/;

let token = sessionStorage.getItem("token") ?? "";
let entered = null;
let typed = false;

/** Whether the proxy has given this page any data. */
let admitted = false;

/** The proxy has answered with a sentence instead of data. */
class Refused extends Error {
  constructor(status, sentence) {
    super(sentence.trim());
    this.status = status;
  }
}

/** The response of a path. If the proxy wants a token, this waits until the reader has entered the right one. */
export async function open(path, signal) {
  for (;;) {
    await entered;
    const tried = token;
    if (tried === "" || SENDABLE.test(tried)) {
      const response = await fetch(path, {
        headers: tried ? { Authorization: `Bearer ${tried}` } : {},
        signal: signal ?? AbortSignal.timeout(TIMEOUT_MILLIS),
      });
      if (response.ok) {
        if (tried) sessionStorage.setItem("token", tried);
        admitted = true;
        return response;
      }
      if (admitted && [401, 403].includes(response.status)) return startAfresh();
      const sentence = await response.text();
      if (response.status !== 401 && !(response.status === 431 && tried)) throw new Refused(response.status, sentence);
    }
    if (tried === token) entered ??= ask(tried !== "");
  }
}

export const get = async (path) => (await open(path)).json();

export const asksForToken = () => entered !== null;

/** Access was withdrawn. Only a new document surely holds nothing of what was read, in any view or dialog. */
function startAfresh() {
  document.body.hidden = true;
  location.reload();
  return new Promise(() => {});
}

function ask(wrong) {
  const form = $("#login form");
  sessionStorage.removeItem("token");
  $("#refusal").textContent = !wrong ? "" : typed ? "Wrong token. Try again." : "The proxy no longer takes the token that this page had.";
  $("#login").hidden = false;
  $("#token").focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      token = $("#token").value.trim() || " ";
      typed = true;
      form.reset();
      $("#login").hidden = true;
      entered = null;
      resolve();
    };
  });
}
