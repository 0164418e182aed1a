// The draft: what the service has, and what was typed since.
//
// An edit remembers its `base`, the saved text that it replaces. If the service has another text
// by then, the edit is in conflict, and waits for the student's choice. Until they are saved, edits
// are also kept in the browser, where the next page finds them.

import {ask, settings, words} from "./service.js";

const PREFIX = `draft ${JSON.stringify(settings.owner)} `;
const OWN = PREFIX + Math.random();
const edits = new Map();
let {version, cells: saved} = settings.draft;
let trouble = "";
let isApart = false;
let timer = null;
let exchanges = Promise.resolve();

// "change" says that texts or conflicts have changed, and "edit" that this page changed a text.
export const events = new EventTarget();
const announce = (kind) => events.dispatchEvent(new Event(kind));

// A text whose cell a new release no longer has is kept, and never run.
export const isLeftOver = (key) => !(key in settings.originals || /^(added|picture):/.test(key));
export const savedVersion = () => version;
export const savedText = (key) => saved[key] ?? settings.originals[key] ?? null;
export const text = (key) => (edits.has(key) ? edits.get(key).text : savedText(key));
export const keys = () => [...new Set([...Object.keys(saved), ...edits.keys()])];
export const isInConflict = (key) => edits.has(key) && edits.get(key).base !== savedText(key);
export const isSaved = () => edits.size === 0;

// Why it is not all saved, if waiting will not do.
export function problem() {
  const refused = [...edits.values()].find((edit) => edit.refusal)?.refusal;
  const conflict = [...edits.keys()].some(isInConflict) && words.inConflict;
  return (edits.size && trouble) || (refused && `${words.unsaved} ${refused}`) || conflict || "";
}

// With null, the key leaves the draft.
export function edit(key, typed) {
  typed ??= settings.originals[key] ?? null;
  if (typed === text(key)) return;
  edits.set(key, {base: savedText(key), ...edits.get(key), text: typed, refusal: ""});
  announce("edit");
  changed();
  timer ??= setTimeout(save, 800);
}

// The draft as it was stays among the earlier versions.
export async function replaceAll(texts) {
  await save();
  for (const key of new Set([...keys(), ...Object.keys(texts)])) edit(key, texts[key] ?? null);
  isApart = true;
  return save();
}

// Likewise.
export async function remove(key) {
  await save();
  edit(key, null);
  isApart = true;
}

export function settle(key, keepsOwn) {
  if (keepsOwn) edits.get(key).base = savedText(key);
  else edits.delete(key);
  isApart = true;
  changed();
  save();
}

function changed() {
  try {
    if (edits.size) localStorage.setItem(OWN, JSON.stringify([...edits]));
    else localStorage.removeItem(OWN);
  } catch {
    // The browser keeps nothing, or is full. Leaving the page still asks first.
  }
  announce("change");
}

function receive(draft) {
  ({version, cells: saved} = draft);
  for (const [key, edit] of edits) {
    if (edit.text === savedText(key)) edits.delete(key);
    else if (edit.sent === savedText(key)) edit.base = edit.sent; // its answer was lost
  }
}

async function send(sent) {
  for (const key of sent) edits.get(key).sent = edits.get(key).text;
  changed();
  const cells = Object.fromEntries(sent.map((key) => [key, edits.get(key).text]));
  const reply = await ask("PUT", "/draft", {version, cells, apart: isApart});
  const isRefused = [400, 413, 422].includes(reply.status);
  const isSignedOut = [401, 403].includes(reply.status);
  if (reply.is_kept_apart) announce("late");
  const isKept = reply.ok || reply.is_kept_apart;
  if (isKept) isApart = false;
  if (isKept) receive({version: reply.version, cells: {...saved, ...cells}});
  else if (reply.status === 409) receive(reply);
  else if (isRefused && sent.length > 1) for (const key of sent) edits.has(key) && (await send([key]));
  else if (isRefused && edits.has(sent[0])) edits.get(sent[0]).refusal = reply.error;
  const isHeard = isKept || reply.status === 409 || isRefused;
  const cause = reply.status === 423 ? `${words.unsaved} ${reply.error}` : isSignedOut ? words.signedOut : words.offline;
  trouble = isHeard ? "" : cause;
  changed();
}

// One exchange at a time, so that no answer overtakes another.
const inTurn = (exchange) => (exchanges = exchanges.then(exchange, exchange));

// Resolves to whether all that was typed is saved.
export function save() {
  clearTimeout(timer);
  timer = null;
  const due = () => [...edits.keys()].filter((key) => !isInConflict(key) && !edits.get(key).refusal);
  return inTurn(async () => {
    for (let tries = 0; tries < 3 && due().length && !(tries && trouble); tries++) await send(due());
    if (due().length) timer ??= setTimeout(save, trouble ? 3000 : 800);
    return !problem();
  });
}

export function refresh() {
  return inTurn(async () => {
    const reply = await ask("GET", "/draft");
    if (reply.ok) receive(reply);
    if (reply.has_uploaded && document.querySelector("#uploaded[hidden]")) {
      document.getElementById("uploaded").hidden = false;
      document.querySelector(".if-sent").replaceChildren(words.handedIn);
    }
    changed();
  });
}

// Edits that earlier pages could not save. Of two for one cell, the second waits for the next page.
export function recover() {
  let names = [];
  try {
    names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
  } catch {
    // The browser keeps nothing.
  }
  for (const name of names) {
    const left = JSON.parse(localStorage.getItem(name)).filter(([key, edit]) => edit.text !== savedText(key));
    if (left.some(([key, edit]) => edits.has(key) && edits.get(key).text !== edit.text)) continue;
    for (const [key, edit] of left) {
      const isNewlyLeft = isLeftOver(key) && !key.startsWith("left:") && edit.text !== null;
      const kept = isNewlyLeft ? `left:${Math.random().toString(36).slice(2)}` : key;
      edits.set(kept, {...edit, base: isLeftOver(key) ? savedText(kept) : edit.base, refusal: ""});
    }
    localStorage.removeItem(name);
  }
  receive({version, cells: saved});
  if (edits.size) announce("edit");
  changed();
  save();
}
