// Replacing the whole draft: by an earlier version, a notebook, or the last submission.

import {cellOf} from "./cells.js";
import * as draft from "./draft.js";
import {ask, element, settings, tell, words} from "./service.js";

const dialog = document.getElementById("replace");
const titleOf = (key) => cellOf(key)?.dataset.title;

// It shows what would change, and asks.
function offer(reply) {
  if (!reply.ok) return tell("bad", reply.error);
  const offered = (key) => reply.cells[key] ?? settings.originals[key] ?? null;
  const keys = [...new Set([...draft.keys(), ...Object.keys(reply.cells)])];
  const changed = keys.filter((key) => offered(key) !== draft.text(key) && !key.startsWith("picture:"));
  if (!changed.length) return tell("neutral", words.same);
  const shown = changed.flatMap((key) => [
    titleOf(key) ? element("h3", {}, titleOf(key)) : "",
    element("pre", {tabIndex: 0}, offered(key) ?? words.removed),
  ]);
  tell("");
  dialog.querySelector(".changes").replaceChildren(...shown);
  dialog.returnValue = "";
  dialog.onclose = async () => {
    if (!dialog.returnValue) return;
    if (!(await draft.save())) return tell("bad", draft.problem());
    await draft.replaceAll(reply.cells);
    document.getElementById("behind")?.remove();
    document.getElementById("versions").open = false;
  };
  dialog.showModal();
}

async function listVersions(list) {
  await draft.save();
  const reply = await ask("GET", "/draft/versions");
  if (!reply.ok) return tell("bad", reply.error);
  const items = reply.versions.slice(1).map(({number, when, keys}) => {
    const titles = [...new Set(keys.map(titleOf).filter(Boolean))].slice(0, 2).join(", ") || words.removed;
    const onclick = async () => offer(await ask("GET", "/draft/versions", undefined, {number}));
    return element("li", {}, element("button", {onclick}, when, element("br"), element("span", {className: "soft"}, titles)));
  });
  list.replaceChildren(...(items.length ? items : [element("li", {}, words.none)]));
}

export function startReplacing() {
  const versions = document.getElementById("versions");
  versions.addEventListener("toggle", () => versions.open && listVersions(versions.querySelector("ol")));
  document.getElementById("load").addEventListener("change", async ({target}) => {
    if (target.files[0]) offer(await ask("POST", "/draft/reading", target.files[0].size ? target.files[0] : new Blob([" "]), {name: target.files[0].name}));
    target.value = "";
  });
  document.getElementById("load-submission")?.addEventListener("click", async () => offer(await ask("POST", "/draft/reading")));
}
