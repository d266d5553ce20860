// Conveniences only: every page works without this file.
"use strict";

const root = document.documentElement;
root.classList.add("with-script");

document.addEventListener("click", (event) => {
  if (event.target.closest("[data-switch-theme]")) switchTheme();
  const trace = event.target.closest("svg.trace");
  if (trace) addMessage(trace, event.clientX);
});

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.target.form?.querySelector("button.primary")?.click();
  }
});

for (const name of ["DOMContentLoaded", "page-replaced"]) {
  document.addEventListener(name, () => {
    showLocalTimes();
    pointBackAtTheList();
  });
}

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    time.title = time.textContent;
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

// Each tab remembers the list that it came from, with its filters and its page.
function pointBackAtTheList() {
  const list = document.querySelector("a.brand").href;
  if (document.referrer.split("?")[0] === list) sessionStorage.setItem(list, document.referrer);
  for (const link of document.querySelectorAll("a[data-back]")) link.href = sessionStorage.getItem(list) ?? link.href;
}

function switchTheme() {
  const shown = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = shown === "dark" ? "light" : "dark";
  localStorage.setItem("sopguard-theme", root.dataset.theme);
}

function addMessage(trace, x) {
  const box = trace.getBoundingClientRect();
  const span = Number(trace.dataset.seconds);
  const seconds = Math.max(0, ((x - box.left) / box.width) * span);
  const moment = span >= 1200 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds)} s`;
  const form = document.getElementById("inputs");
  form.elements.activity.value = [form.elements.activity.value.trim(), moment].filter(Boolean).join(", ");
  form.requestSubmit();
}

// Last, since a browser that forbids storage throws here; and still before the first paint.
const chosen = localStorage.getItem("sopguard-theme");
if (chosen) root.dataset.theme = chosen;
