// What runs have shown, and whether it is still true of the text.
//
// A result bears the stamp of the code on which it rests. If the stamp has changed, it is stale.

import {allCells, cellOf, editors} from "./cells.js";
import * as draft from "./draft.js";
import {settings, words} from "./service.js";

const results = new Map(Object.entries(settings.states).map(([key, [state, stamp]]) => [key, {state, stamp}]));

// Two 32-bit FNV-1a hashes, with different primes.
function hashed([a, b], text) {
  for (let i = 0; i < text.length; i++) {
    a = Math.imul(a ^ text.charCodeAt(i), 16777619);
    b = Math.imul(b ^ text.charCodeAt(i), 2654435761);
  }
  return [Math.imul(a ^ 1, 16777619), b ^ (b >>> 15)];
}

// By key. A check also rests on later cells that define its name, since the last definition counts.
export function stamps(textOf) {
  const cells = allCells().filter(({dataset: {kind}}) => kind === "code" || kind === "file");
  const texts = cells.map((cell) => textOf(cell.dataset.key) ?? "");
  let above = hashed([2166136261, 40389], settings.release);
  return Object.fromEntries(cells.map((cell, index) => {
    if (texts[index].trim()) above = hashed(above, texts[index]);
    const names = cell.matches(".test") && cell.dataset.names.replaceAll(" ", "|");
    const defines = names && new RegExp(`\\b(def|class|import|as)\\s+(${names})\\b|^\\s*(${names})\\s*=`, "m");
    const later = defines ? texts.slice(index + 1).filter((text) => defines.test(text)) : [];
    return [cell.dataset.key, later.reduce(hashed, above).map((part) => (part >>> 0).toString(36)).join("_")];
  }));
}

// `asked` are the keys of the cells that were asked for. The others are earlier ones that failed.
export function showRun(reply, made, asked) {
  for (const editor of editors.values()) editor.mark(null);
  for (const [key, result] of results) {
    const cell = result.isUnasked && !(key in reply.html) && cellOf(key);
    if (cell && cell.compareDocumentPosition(cellOf(asked.at(-1)) ?? cell) & Node.DOCUMENT_POSITION_FOLLOWING) {
      cell.querySelector(".result").replaceChildren();
      results.delete(key);
    }
  }
  for (const [key, html] of Object.entries(reply.html)) {
    const [box, isUnasked] = [cellOf(key)?.querySelector(".result"), !asked.includes(key)];
    if (!box || (isUnasked && results.get(key)?.stamp === made[key])) continue;
    const slider = [...box.querySelectorAll("input")].indexOf(document.activeElement);
    box.innerHTML = html;
    box.querySelectorAll("input")[slider]?.focus();
    results.set(key, {state: reply.states[key], stamp: made[key], isUnasked});
  }
  for (const [key, line] of reply.lines) if (draft.text(key) === draft.savedText(key)) editors.get(key)?.mark(line);
  showStates();
}

export function showStates() {
  const now = stamps(draft.text);
  const stateOf = (key) => results.has(key) && (results.get(key).stamp === now[key] ? results.get(key).state : "stale");
  for (const cell of allCells()) {
    const box = cell.querySelector(".result");
    if (box) box.dataset.stale = words.stale;
    box?.classList.toggle("stale", stateOf(cell.dataset.key) === "stale");
  }
  for (const item of document.querySelectorAll("nav li")) {
    const {answer} = item.dataset;
    const tests = JSON.parse(item.dataset.tests).filter((key) => cellOf(key)?.matches(".test"));
    const isWritten = answer in settings.originals && draft.text(answer) !== settings.originals[answer];
    const states = tests.map((key) => stateOf(key) || "unchecked");
    const isField = !tests.length || cellOf(answer)?.dataset.question;
    let state = ["failed", "stale", "unchecked", "to-do", "answered", "passed"].find((s) => states.includes(s));
    if (!state || (isField && ["stale", "unchecked"].includes(state))) state = isWritten ? "answered" : "to-do";
    else if (["stale", "unchecked"].includes(state) && !isWritten && answer in settings.originals) state = "to-do";
    const isKnown = tests.length || answer in settings.originals;
    Object.assign(item.querySelector(".state"), {className: `state ${state}`, textContent: isKnown ? `· ${words[state]}` : ""});
  }
}
