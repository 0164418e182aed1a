// The page put together: its bar, and handing in.

import {startCells} from "./cells.js";
import {startClock} from "./clock.js";
import * as draft from "./draft.js";
import {startReplacing} from "./replacing.js";
import {showStates} from "./results.js";
import {run, runAll, stop} from "./running.js";
import {ask, element, tell, words} from "./service.js";

const byId = (id) => document.getElementById(id);
let edits = 0;

function showSaving() {
  const said = draft.problem() || (draft.isSaved() ? words.saved : words.saving);
  if (byId("saved").textContent !== said) byId("saved").textContent = said;
  byId("saved").className = draft.problem() ? "bad" : "soft";
}

function showUnsent(isUnsent) {
  const mark = document.querySelector(".if-unsent");
  if (mark) mark.hidden = !isUnsent;
}

async function handIn({target: button}) {
  if (button.ariaBusy === "true") return;
  button.ariaBusy = "true";
  const before = edits;
  const isSaved = await draft.save();
  const reply = isSaved ? await ask("POST", "/draft/attempts", {version: draft.savedVersion()}) : {error: draft.problem()};
  button.ariaBusy = "false";
  if (reply.status === 409) await draft.refresh();
  if (!reply.ok) return tell("bad", reply.error);
  const link = (text) => element("a", {href: reply.page}, text);
  tell(reply.warning ? "partial" : "good", `${words.handedIn} ${reply.warning ?? ""} `, link(words.seeResult));
  document.querySelector(".if-sent").replaceChildren(link(words.handedIn));
  byId("behind")?.remove();
  byId("uploaded")?.setAttribute("hidden", "");
  showUnsent(edits !== before);
}

startCells(run);
startReplacing();
startClock();
showUnsent(byId("sent")?.dataset.unsent === "true");
draft.events.addEventListener("change", showSaving);
draft.events.addEventListener("change", showStates);
draft.events.addEventListener("edit", () => {
  edits++;
  showUnsent(true);
  tell("");
});
draft.recover();

byId("run-all").addEventListener("click", runAll);
byId("stop").addEventListener("click", stop);
byId("hand-in")?.addEventListener("click", handIn);
byId("chapter").addEventListener("change", ({target}) => {
  const sliders = target.closest(".result")?.querySelectorAll(".slider input");
  if (sliders) run(target.closest(".cell"), [...sliders].map(({value}) => Number(value)));
});
for (const link of document.querySelectorAll("[data-download]")) {
  link.addEventListener("click", async (event) => {
    event.preventDefault();
    if (await draft.save()) location.assign(link.href);
    else tell("bad", draft.problem());
  });
}
addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  draft.save();
});
addEventListener("online", draft.save);
addEventListener("focus", draft.refresh);
if (byId("partners")) setInterval(() => document.hidden || draft.refresh(), 10000);
addEventListener("visibilitychange", () => (document.hidden ? draft.save() : draft.refresh()));
addEventListener("beforeunload", (event) => draft.isSaved() || event.preventDefault());
