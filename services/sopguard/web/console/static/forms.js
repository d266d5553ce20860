// Forms are sent from the page. So an error leaves what was typed in place, and back or reload resends nothing.
"use strict";

// A form with `data-repeatable` saves nothing, so it may be stopped or sent again while it waits.
const TYPED = "main :is(input:not([type=hidden]), select, textarea)";
let sending = null; // the AbortController of the request in flight
let answer = null; // the HTML on show, if it answered a form and so has no address of its own

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (sending && !form.matches("[data-repeatable]")) return;
  sending?.abort();
  const request = (sending = new AbortController());
  const address = new URL(submitter?.getAttribute("formaction") ?? form.getAttribute("action"), location);
  const body = new URLSearchParams(new FormData(form, submitter));
  const buttons = submitter?.parentElement ?? form.querySelector("footer") ?? form;
  const endProgress = showProgress(buttons, form.matches("[data-repeatable]"));
  const sent = typedValues();
  const reply = await send(address, body, request.signal);
  endProgress();
  if (sending === request) sending = null;
  if (!request.signal.aborted) receive(buttons, reply, address.hash.slice(1), sent);
});

// After a quick answer, the second half of a double click would press whatever the new page has in that place.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
});

async function send(address, body, signal) {
  try {
    const response = await fetch(address, { method: "POST", body, signal });
    return { html: await response.text(), movedTo: response.redirected && response.url };
  } catch {
    return { html: "" };
  }
}

function receive(buttons, { html, movedTo }, anchor, sent) {
  const page = parse(html);
  const token = page.body.dataset.formToken;
  const problem = page.getElementById("problem");
  if (!token) return showProblem(buttons, "The server did not answer, so this may or may not have been done.");
  if (problem && !movedTo) {
    useToken(token);
    return showProblem(buttons, ...problem.childNodes);
  }
  const focused = document.activeElement.matches(TYPED) && document.activeElement.name;
  const typed = typedValues();
  replacePage(page);
  if (!movedTo) fillIn(typed, (index) => JSON.stringify(typed[index]) !== JSON.stringify(sent[index])); // typed meanwhile
  answer = movedTo || document.querySelector("[type=password]") ? null : html;
  history.replaceState(null, "", movedTo || location.href);
  if (movedTo) scrollTo(0, 0);
  else if (focused) document.getElementsByName(focused)[0]?.focus({ preventScroll: true });
  const first = ["[aria-invalid=true]", "[autofocus]", "[role=alert]"].map((kind) => document.querySelector(kind)).find(Boolean);
  if (first) reveal(first);
  else document.getElementById(anchor)?.scrollIntoView();
  remember();
}

function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

function replacePage(page) {
  document.title = page.title;
  document.body = page.body;
  document.dispatchEvent(new Event("page-replaced"));
}

function typedValues() {
  return [...document.querySelectorAll(TYPED)].map(({ name, value, checked }) => ({ name, value, checked }));
}

function fillIn(typed, isWanted = () => true) {
  document.querySelectorAll(TYPED).forEach((field, index) => {
    if (field.name === typed[index]?.name && isWanted(index)) Object.assign(field, typed[index]);
  });
}

function useToken(token) {
  for (const field of document.getElementsByName("form_token")) field.value = token;
}

function reveal(element) {
  if (!element.matches("input, select, textarea, button")) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block: "center" });
}

// A line about the form, beside the button that was pressed.
function addNote(buttons, role, ...content) {
  document.querySelector(".form-note")?.remove();
  const note = Object.assign(document.createElement("p"), { className: "form-note", role });
  note.append(...content);
  if (buttons.matches("footer")) buttons.prepend(note);
  else buttons.append(note);
  return note;
}

function showProblem(buttons, ...content) {
  reveal(addNote(buttons, "alert", ...content));
}

function showProgress(buttons, mayStop) {
  const began = Date.now();
  const clock = Object.assign(document.createElement("span"), { ariaHidden: "true" });
  const note = addNote(buttons, "status", "Working… ", clock);
  if (mayStop) {
    const stop = Object.assign(document.createElement("button"), { type: "button", textContent: "Stop" });
    stop.addEventListener("click", () => sending.abort());
    note.append(stop);
  }
  note.scrollIntoView({ block: "nearest" });
  const ticking = setInterval(() => (clock.textContent = `${Math.round((Date.now() - began) / 1000)} s`), 1000);
  return () => {
    clearInterval(ticking);
    note.remove();
  };
}

function remember() {
  if (answer) history.replaceState({ answer, typed: typedValues(), key: document.body.dataset.key }, "");
}

// Back shows an answer as it was left. A reload asks how things stand now, which a form that saves nothing cannot tell.
function recall() {
  const wentBack = performance.getEntriesByType("navigation")[0].type === "back_forward";
  const { formToken, key } = document.body.dataset;
  if (history.state?.key !== key || !(wentBack || document.querySelector("[data-repeatable]"))) return;
  answer = history.state.answer;
  replacePage(parse(answer));
  useToken(formToken);
  fillIn(history.state.typed);
}

document.addEventListener("change", remember);
addEventListener("beforeunload", remember);
addEventListener("DOMContentLoaded", recall);
