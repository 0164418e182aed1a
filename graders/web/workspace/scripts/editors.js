// The three ways to edit a cell. Each gives {show(text), focus(), mark(line)}.

import * as draft from "./draft.js";
import {ask, settings, tell, words} from "./service.js";

const LONGEST_SIDE = 1600; // pixels
const LARGEST_PICTURE = 1_500_000; // characters

export function editorFor(cell, run) {
  const area = cell.querySelector("textarea.typed");
  area.readOnly = false;
  area.value = draft.text(cell.dataset.key) ?? "";
  if (cell.dataset.question) return questionEditor(cell, area, run);
  return ["code", "file"].includes(cell.dataset.kind) ? codeEditor(cell, area, run) : textEditor(cell, area);
}

function codeEditor(cell, area, run) {
  const {key} = cell.dataset;
  const editor = CodeMirror.fromTextArea(area, {
    mode: key.startsWith("file:") && !key.endsWith(".py") ? null : "python",
    theme: "page",
    indentUnit: 4,
    lineNumbers: true,
    lineWrapping: true,
    matchBrackets: true,
    viewportMargin: Infinity,
    screenReaderLabel: area.ariaLabel,
    extraKeys: {
      "Shift-Enter": run,
      "Ctrl-Enter": run,
      "Ctrl-/": "toggleComment",
      "Cmd-/": "toggleComment",
      Tab: () => (editor.somethingSelected() ? editor.execCommand("indentMore") : editor.execCommand("insertSoftTab")),
      "Shift-Tab": "indentLess",
      Backspace: () => (isInIndent(editor) ? editor.execCommand("indentLess") : CodeMirror.Pass),
      Esc: () => leave(cell),
    },
  });
  editor.getInputField().setAttribute("aria-describedby", "keys");
  let marked = null;
  const mark = (line) => {
    if (marked) editor.removeLineClass(marked, "background", "error-line");
    marked = line && editor.addLineClass(line - 1, "background", "error-line");
  };
  editor.on("changes", (_, changes) => {
    mark(null);
    if (changes.some(({origin}) => origin !== "setValue")) draft.edit(key, editor.getValue());
  });
  const show = (text) => text.replace(/\r\n?/g, "\n") !== editor.getValue() && editor.setValue(text);
  return {show, mark, focus: () => editor.focus(), wrapper: editor.getWrapperElement(), refresh: () => editor.refresh()};
}

function isInIndent(editor) {
  const {line, ch} = editor.getCursor();
  const indent = editor.getLine(line).match(/^ */)[0].length;
  return !editor.somethingSelected() && ch > 0 && ch === indent && ch % 4 === 0;
}

// Tab then goes on through the page, in either direction.
function leave(cell) {
  const next = cell.querySelector(".tools button") ?? cell.nextElementSibling;
  if (next.tabIndex < 0) next.tabIndex = -1;
  next.focus();
}

function textEditor(cell, area) {
  const {key} = cell.dataset;
  const stub = settings.originals[key];
  const isPlaceholder = stub !== undefined && !stub.trim().includes("\n") && stub.length < 80;
  let timer;
  let previewed = "";
  area.spellcheck = true;
  if (isPlaceholder) area.placeholder = stub;
  async function preview() {
    const text = area.value;
    if (text.includes("attachment:")) await draft.save();
    const reply = text.trim() ? await ask("POST", "/draft/markdown", {text}) : {ok: true, html: ""};
    if (reply.ok && text === area.value) cell.querySelector(".preview").innerHTML = reply.html;
  }
  function show(text) {
    const shown = isPlaceholder && text === stub ? "" : text.replace(/\r\n?/g, "\n");
    if (area.value !== shown) area.value = shown;
    if (previewed === area.value) return;
    previewed = area.value;
    clearTimeout(timer);
    timer = setTimeout(preview, 500);
  }
  const typed = () => draft.edit(key, isPlaceholder && !area.value ? stub : area.value);
  async function attach(file) {
    const url = await reduced(file).catch(() => null);
    if (!url) return tell("bad", words.badPicture);
    dropUnusedPictures();
    const name = Date.now().toString(36) + Math.random().toString(36).slice(2, 6);
    draft.edit(`picture:${name}`, url);
    area.setRangeText(`\n\n![](attachment:${name})\n`, area.selectionEnd, area.selectionEnd, "end");
    typed();
  }
  area.addEventListener("input", typed);
  area.addEventListener("paste", (event) => {
    const file = [...event.clipboardData.files].find(({type}) => type.startsWith("image/"));
    if (file && !event.clipboardData.getData("text")) attach(file);
  });
  cell.querySelector("[type=file]").addEventListener("change", async ({target}) => {
    if (target.files[0]) await attach(target.files[0]);
    target.value = "";
  });
  return {show, mark() {}, focus: () => area.focus()};
}

function dropUnusedPictures() {
  const isPicture = (key) => key.startsWith("picture:");
  const written = draft.keys().filter((key) => !isPicture(key)).map(draft.text).join();
  for (const key of draft.keys().filter(isPicture)) {
    if (!written.includes(key.replace("picture:", "attachment:"))) draft.edit(key, null);
  }
}

// A photograph is far larger than a marker needs.
async function reduced(file) {
  const picture = await createImageBitmap(file);
  const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [picture.width, picture.height].map((side) => Math.ceil(side * scale));
  const paper = Object.assign(canvas.getContext("2d"), {fillStyle: "white"});
  paper.fillRect(0, 0, canvas.width, canvas.height);
  paper.drawImage(picture, 0, 0, canvas.width, canvas.height);
  const forms = [["image/png"], ["image/jpeg", 0.85], ["image/jpeg", 0.5]].map((form) => canvas.toDataURL(...form));
  return forms.find((url) => url.length < LARGEST_PICTURE / 4) ?? forms.find((url) => url.length < LARGEST_PICTURE);
}

// A field or boxes write the cell's one line. Code that they could not have written stays code.
function questionEditor(cell, area, run) {
  const {key, question: name} = cell.dataset;
  const fields = cell.querySelector("fieldset");
  const [boxes, field] = [[...fields.querySelectorAll("[type=checkbox]")], fields.querySelector("[type=text]")];
  const stub = settings.originals[key];
  const code = codeEditor(cell, area, run);
  function written() {
    const typed = field ? field.value.trim() : boxes.filter((box) => box.checked).map((box) => box.value).join("");
    const number = typed.replace(/(?<=\d)[\s'’](?=\d{3}\b)/g, "").replace(/^([^,]*\d),(\d+)$/, "$1.$2").replace("−", "-");
    const isNumber = field && /^-?(\d+\.?\d*|\.\d+)(e-?\d+)?( *\/ *[1-9]\d*)?$/i.test(number);
    return typed ? `${name} = ${isNumber ? number.replace(/^(-?)0+(?=\d)/, "$1") : JSON.stringify(typed)}` : stub;
  }
  function show(text) {
    if (text !== written()) {
      const value = text === stub ? "" : text.slice(`${name} = `.length).replace(/^"(.*)"$/, "$1");
      if (field) field.value = value;
      for (const box of boxes) box.checked = value.includes(box.value);
    }
    const wasCode = fields.hidden;
    fields.hidden = text !== written() || code.wrapper.contains(document.activeElement);
    code.wrapper.hidden = !fields.hidden;
    const isUnreadable = Boolean(field) && text.startsWith(`${name} = "`);
    field?.setAttribute("aria-invalid", isUnreadable);
    fields.querySelector("code").textContent = field && text !== stub && !isUnreadable ? text : "";
    fields.querySelector(".bad").hidden = !isUnreadable;
    code.show(text);
    if (fields.hidden && !wasCode) code.refresh();
  }
  fields.addEventListener("input", () => draft.edit(key, written()));
  fields.addEventListener("keydown", (event) => event.key === "Enter" && run());
  return {...code, show};
}
