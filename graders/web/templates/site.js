"use strict";

// A page that waits for a result loads again once there is one.
const waiting = document.querySelector("[data-ready]");
async function look(pause) {
  const reply = await fetch(waiting.dataset.ready).catch(() => null);
  if (reply && reply.ok && (await reply.json())) location.reload();
  else setTimeout(look, pause, Math.min(pause * 1.3, 5000));
}
if (waiting) look(200);

// Drafts. What was typed in a form that has `data-draft` is kept in this tab until it is saved, so
// that another form's button, a link or a failed request loses nothing.
const stored = (name) => JSON.parse(sessionStorage.getItem(name) || "{}");
const store = (name, value) => sessionStorage.setItem(name, JSON.stringify(value));
const FIELD = "form[data-draft] [data-saved]";
const fields = () => [...document.querySelectorAll(FIELD)];
const keyOf = (field) => `${field.form.dataset.draft} ${field.name}`;
const isRefusal = () => Boolean(document.querySelector("[role=alert]"));

function keepDraft(field) {
  const drafts = stored("drafts");
  const [typed, saved] = [field.value.trim(), field.dataset.saved.trim()];
  const isSameNumber = typed && saved && Number(typed.replace(",", ".")) === Number(saved);
  if (typed === saved || isSameNumber) delete drafts[keyOf(field)];
  else drafts[keyOf(field)] = field.value;
  store("drafts", drafts);
  return keyOf(field) in drafts;
}

function noteSent(sent) {
  store("sent", Object.fromEntries(sent.map((field) => [keyOf(field), field.value])));
}

function restoreDrafts(wasSaved) {
  const drafts = stored("drafts");
  for (const [key, value] of Object.entries(wasSaved ? stored("sent") : {})) {
    if (drafts[key] === value) delete drafts[key];
  }
  store("drafts", drafts);
  store("sent", {});
  for (const field of fields()) {
    field.value = drafts[keyOf(field)] ?? field.value;
    if (!keepDraft(field)) continue;
    const saved = field.matches(".short") && field.dataset.saved;
    const textContent = saved ? `Not saved (it is ${saved})` : "Not saved";
    field.after(Object.assign(document.createElement("span"), {className: "unsaved", textContent}));
    field.closest("details")?.setAttribute("open", "");
  }
}

addEventListener("input", ({target}) => target.matches(FIELD) && keepDraft(target));
addEventListener("click", ({target}) => {
  if (target.matches("[data-discard]")) noteSent(fields());
});
restoreDrafts(performance.getEntriesByType("navigation")[0]?.type === "navigate" && !isRefusal());

// Marking. Its forms are sent without leaving the page, so that no key falls between two pages.
// What is pressed during a save waits for it, and never marks an answer that was not yet shown.
const main = document.querySelector("main");
const answerShown = () => document.querySelector("#mark")?.dataset.draft;
const isSaving = () => main.ariaBusy === "true";
const targetOf = (key) => document.querySelector(`[data-key="${CSS.escape(key)}"]`);
let pending = []; // each is a key, with the `box` that holds its field's text, or a `button`

function tell(textContent, tone, role) {
  document.querySelector("#told")?.remove();
  const told = {id: "told", className: `callout ${tone}`, textContent, role};
  main.prepend(Object.assign(document.createElement("p"), told));
}

function press(key) {
  const target = targetOf(key);
  if (target?.matches("button")) target.click();
  else if (target) {
    target.focus();
    target.setSelectionRange(target.matches("input") ? 0 : target.value.length, target.value.length);
  }
  return Boolean(target);
}

function typeInto(key, text) {
  press(key);
  const field = targetOf(key);
  field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
  keepDraft(field);
}

// A real field takes the text, so that accents, pasting and corrections work as usual.
function typeAhead(key, value = "") {
  const options = {className: "ahead", value, ariaLabel: "Typed during the save"};
  const box = Object.assign(document.createElement(key === "x" ? "input" : "textarea"), options);
  document.body.append(box);
  box.focus();
  pending.push({key, box});
}

function pressLater(key) {
  if (key === "x" || key === "y") typeAhead(key);
  else if (targetOf(key)) pending.push({key});
  else if (/^\p{L}$/u.test(key)) {
    // No shortcut has this letter, so it ends a word, which goes to the comment.
    let word = key;
    while (/^\p{L}$/u.test(pending.at(-1)?.key ?? "") && !pending.at(-1).box) {
      word = pending.pop().key + word;
    }
    typeAhead("y", word);
  }
}

function replay(mayPress) {
  if (!mayPress && pending.some(({box}) => !box) && !isRefusal()) {
    tell("What you pressed before this page was shown was ignored.", "partial", "status");
  }
  if (!mayPress) pending = pending.filter(({box}) => box);
  while (pending.length && !isSaving()) {
    const {key, box, button} = pending.shift();
    if (button) document.querySelector(button)?.click();
    else if (!box) press(key);
    else {
      const focused = document.activeElement;
      if (answerShown()) typeInto(key, box.value);
      else tell(`There is no next answer for what you typed: ${box.value}`, "partial", "status");
      if (focused !== box) {
        document.activeElement.blur();
        focused.focus();
      }
      box.remove();
    }
  }
}

async function fetchPage(address, options) {
  const reply = await fetch(address, options);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  if (!page.querySelector("main")) throw new Error(reply.statusText);
  return {page, address: reply.ok && reply.url, wasSaved: reply.ok};
}

function show({page, address, wasSaved}) {
  const [before, focused] = [answerShown(), document.activeElement];
  const key = focused.matches(FIELD) && keyOf(focused);
  const caret = [focused.selectionStart, focused.selectionEnd];
  const wasOpen = document.querySelector("#rubric").open;
  document.title = page.title;
  main.replaceChildren(...page.querySelector("main").childNodes);
  if (address && address !== location.href) history.pushState(null, "", address);
  restoreDrafts(wasSaved);
  if (answerShown() !== before || !wasSaved) scrollTo(0, 0);
  if (answerShown() !== before) return;
  document.querySelector("#rubric").open ||= wasOpen;
  const field = fields().find((each) => keyOf(each) === key);
  field?.focus();
  field?.setSelectionRange(...caret);
}

async function save(form, button) {
  const before = answerShown();
  const body = new URLSearchParams(new FormData(form, button));
  const texts = () => JSON.stringify(fields().map((field) => field.value));
  const sent = texts();
  let mayPress = false;
  main.ariaBusy = "true";
  try {
    let next = await fetchPage(form.getAttribute("action"), {method: "POST", body});
    // Whoever has gone on typing stays on the answer that the text is about.
    if (next.wasSaved && texts() !== sent) next = await fetchPage(before);
    show(next);
    mayPress = next.wasSaved && answerShown() === before;
  } catch {
    noteSent([]);
    tell("The service did not answer, so this may not be saved. Try again.", "bad", "alert");
  }
  main.ariaBusy = "false";
  replay(mayPress);
}

// A double click acts once, whether or not its first click has been answered.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form button")) event.preventDefault();
});

addEventListener("submit", (event) => {
  const {target: form, submitter} = event;
  if (form.matches("[action='/leave']")) return sessionStorage.clear();
  if (!isSaving()) noteSent(fields().filter((field) => field.form === form));
  if (!answerShown()) return;
  event.preventDefault();
  const value = submitter?.value ? `[value="${CSS.escape(submitter.value)}"]` : "";
  if (isSaving()) pending.push({button: `#${form.getAttribute("id")} button${value}`});
  else save(form, submitter);
});
if (answerShown()) addEventListener("popstate", () => location.reload());

addEventListener("keydown", (event) => {
  if (!answerShown() || event.altKey || event.repeat) return;
  const {target} = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  // On a French keyboard, the digits' keys give other signs without Shift.
  const named = /^Digit\d$/.test(event.code) ? event.code.slice(5) : key;
  const hasControl = event.ctrlKey || event.metaKey;
  const act = isSaving() ? pressLater : press;
  if (target.matches("input, textarea")) {
    const endsField = hasControl ? target.matches("#mark *, .ahead") : target.matches("input.ahead");
    if (key === "Escape") target.blur();
    else if (key === "Enter" && endsField) act(key);
  } else if (!hasControl && (key !== "Enter" || !target.matches("a, button, summary"))) {
    if (act(named) || isSaving()) event.preventDefault();
  }
});
