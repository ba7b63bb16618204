// The page follows the system's theme until the reader chooses one.

import { $ } from "./dom.js";

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";
$("#theme").addEventListener("click", () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
});
