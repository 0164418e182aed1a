// The cells of the page, kept in step with the draft.

import * as draft from "./draft.js";
import {editorFor} from "./editors.js";
import {element, tell, words} from "./service.js";

const ADDED = /^added:(code|markdown):([\d.]+):(.*)\+(\d+)$/;
const chapter = document.getElementById("chapter");
const released = [...chapter.querySelectorAll(".cell[data-place]")];
const fromTemplate = (id) => document.getElementById(id).content.firstElementChild.cloneNode(true);
export const editors = new Map();
export const allCells = () => [...chapter.querySelectorAll(".cell")];
export const cellOf = (key) => allCells().find((cell) => cell.dataset.key === key);

function parsed(key) {
  const [, kind, order, id, offset] = key.match(ADDED);
  return {key, kind, order: Number(order), id, offset: Number(offset)};
}

// As the service lays them out: below the released cell of their place, or else at the end.
function anchorOf({id, offset}) {
  const isAbove = ({dataset: {place}}) =>
    place.startsWith(`${id}+`) && Number(place.slice(id.length + 1)) <= offset;
  return released.findLast(isAbove) ?? released.at(-1);
}

// One that is in conflict stays in sight, even if it was removed here.
const isThere = (key) => draft.text(key) !== null || draft.isInConflict(key);
const inOrder = (a, b) => a.offset - b.offset || a.order - b.order || (a.key < b.key ? -1 : 1);
const addedCells = () => draft.keys().filter((key) => ADDED.test(key) && isThere(key)).map(parsed).sort(inOrder);

function layOutAdded(run) {
  for (const cell of chapter.querySelectorAll(".cell.added")) {
    if (!isThere(cell.dataset.key)) {
      editors.delete(cell.dataset.key);
      cell.remove();
    }
  }
  const last = new Map();
  for (const added of addedCells()) {
    const anchor = anchorOf(added);
    let cell = cellOf(added.key);
    if (!cell) {
      cell = fromTemplate(`added-${added.kind}`);
      cell.dataset.key = added.key;
      (last.get(anchor) ?? anchor).after(cell);
      editors.set(added.key, editorFor(cell, () => run(cell)));
    }
    last.set(anchor, cell);
  }
}

function showConflict(cell) {
  const {key} = cell.dataset;
  let shown = cell.querySelector(".conflict");
  if (!draft.isInConflict(key)) return shown?.remove();
  if (!shown) cell.prepend((shown = fromTemplate("conflict")));
  shown.querySelector("pre").textContent = draft.savedText(key) ?? words.removed;
}

function showLeftovers() {
  const box = document.getElementById("leftovers");
  const left = draft.keys().filter((key) => draft.isLeftOver(key) && draft.text(key));
  const shown = JSON.stringify(left);
  if (box.dataset.shown === shown) return;
  const discard = (key) => element("button", {onclick: ({detail}) => detail > 1 || draft.remove(key)}, words.discard);
  const withButton = (key) => element("div", {}, element("pre", {tabIndex: 0}, draft.text(key)), discard(key));
  box.hidden = !left.length;
  box.dataset.shown = shown;
  box.replaceChildren(box.firstChild, ...left.map(withButton));
}

async function remove(cell) {
  const {key} = cell.dataset;
  const hadText = draft.text(key)?.trim();
  cell.previousElementSibling.querySelector("button")?.focus();
  await draft.remove(key);
  if (hadText) tell("neutral", words.cellRemoved);
}

function add(kind, above) {
  const own = ADDED.test(above.dataset.key) && parsed(above.dataset.key);
  const place = own ? `${own.id}+${own.offset}` : above.dataset.place;
  const low = own ? own.order : 0;
  const next = addedCells().find(({id, offset, order}) => `${id}+${offset}` === place && order > low);
  const order = low + ((next?.order ?? low + 1000) - low) * (0.4 + Math.random() / 5);
  const key = `added:${kind}:${order.toFixed(12)}:${place}`;
  draft.edit(key, "");
  editors.get(key).focus();
}

export function startCells(run) {
  for (const cell of allCells().filter((cell) => cell.querySelector("textarea.typed"))) {
    editors.set(cell.dataset.key, editorFor(cell, () => run(cell)));
  }
  draft.events.addEventListener("change", () => {
    layOutAdded(run);
    for (const cell of allCells().filter((cell) => editors.has(cell.dataset.key))) {
      editors.get(cell.dataset.key).show(draft.text(cell.dataset.key) ?? "");
      showConflict(cell);
    }
    showLeftovers();
  });
  chapter.addEventListener("click", ({target, detail}) => {
    const cell = target.closest(".cell");
    if (!cell || detail > 1 || target.closest(".result, .prose")) return;
    if (target.matches("[data-run]")) run(cell);
    else if (target.matches("[data-add]")) add(target.dataset.add, cell);
    else if (target.matches("[data-keep]")) draft.settle(cell.dataset.key, target.dataset.keep === "mine");
    else if (target.matches("[data-remove]")) remove(cell);
  });
}
