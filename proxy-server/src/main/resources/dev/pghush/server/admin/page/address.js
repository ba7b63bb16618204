// The whole view is in the page's address, so that it can be sent to a colleague.

const listeners = [];

// The browser would scroll before the view has its data, and so before it is long enough.
history.scrollRestoration = "manual";

/** How far down the reader was at this address, if Back or a reload leads to it. */
export const place = () => history.state?.top;

function notePlace() {
  history.replaceState({ top: scrollY }, "");
}

addEventListener("scrollend", notePlace);

/** The value of a parameter, or an empty string. */
export const parameter = (name) => new URLSearchParams(location.search).get(name) ?? "";

/** A query string of those values that are not empty. */
export const query = (values) => `?${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`;

/** Some of the present parameters, by name. */
export const parameters = (...names) => Object.fromEntries(names.map((name) => [name, parameter(name)]));

/** The present address with some changes. A list that changes begins at its first page again. */
export const changed = (changes) =>
  query({ ...Object.fromEntries(new URLSearchParams(location.search)), offset: "", ...changes });

/** Goes to an address. Typing replaces the present one, so that Back does not undo it letter by letter. */
export function go(address, { replace = false } = {}) {
  notePlace();
  history[replace ? "replaceState" : "pushState"](null, "", address === "?" ? location.pathname : address);
  listeners.forEach((listener) => listener());
}

export function onChange(listener) {
  listeners.push(listener);
  addEventListener("popstate", listener);
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='?']");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    go(link.getAttribute("href"));
  }
});
