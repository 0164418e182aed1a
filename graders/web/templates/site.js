"use strict";

// A page that waits for a result loads again once there is one.
const waiting = document.querySelector("[data-ready]");
async function look(pause) {
  const reply = await fetch(waiting.dataset.ready).catch(() => null);
  if (reply && reply.ok && (await reply.json())) location.reload();
  else setTimeout(look, pause, Math.min(pause * 1.3, 5000));
}
if (waiting) look(200);

// A key presses the button that names it. Those typed while the next page loads are kept for it,
// unless that page is a refusal.
const kept = JSON.parse(sessionStorage.getItem("keys") || "[]");
const note = document.querySelector("#mark [name=note]");
const draft = `note ${note?.form.elements.state.value}`;
if (note) note.value = sessionStorage.getItem(draft) ?? note.value;
sessionStorage.removeItem(draft);
let isLoading = false;
function keep(keys) {
  sessionStorage.setItem("keys", JSON.stringify(keys));
}
function press(key) {
  const target = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (target) target.matches("button") ? target.click() : target.select();
  return Boolean(target);
}
addEventListener("submit", (event) => {
  isLoading = true;
  // Editing the rubric loads the page again, which must not lose a comment being typed.
  if (note && event.target.id !== "mark") sessionStorage.setItem(draft, note.value);
});
addEventListener("pageshow", (event) => event.persisted && (isLoading = false));
addEventListener("keydown", (event) => {
  if (!document.querySelector("[data-key]") || event.altKey || event.repeat) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  // On a French keyboard, the digits' keys give other signs without Shift.
  const named = /^Digit\d$/.test(event.code) ? event.code.slice(5) : key;
  const isTyping = event.target.matches("input, textarea");
  if (event.ctrlKey || event.metaKey) {
    if (key === "Enter" && event.target.form?.id === "mark" && !isLoading) press(key);
  } else if (isTyping && !isLoading) {
    if (key === "Escape") event.target.blur();
  } else if (isLoading) {
    kept.push(named);
    keep(kept);
    event.preventDefault();
  } else if (key !== "Enter" || !event.target.matches("a, button, summary")) {
    if (press(named)) event.preventDefault();
  }
});
if (document.querySelector("[role=alert]")) kept.length = 0;
while (kept.length && !isLoading) press(kept.shift());
keep(kept);
