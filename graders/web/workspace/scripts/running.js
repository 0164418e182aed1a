// Runs, one at a time, in the order in which they were asked for.

import {allCells} from "./cells.js";
import * as draft from "./draft.js";
import {showRun, stamps} from "./results.js";
import {ask, pause, words} from "./service.js";

const stopButton = document.getElementById("stop");
let queue = [];
let current = null;

const say = ({cell}, text) => {
  const state = cell.querySelector(".tools .state");
  if (state) state.textContent = text;
};

// An answer is run with the checks that follow it.
function rangeOf(cell) {
  const cells = [cell];
  const isChecked = cell.matches(".answer, .test");
  while (isChecked && cells.at(-1).nextElementSibling?.matches(".test")) cells.push(cells.at(-1).nextElementSibling);
  return cells;
}

export function run(cell, sliders = []) {
  if (cell.dataset.kind === "file") return runAll();
  queue = queue.filter((job) => job.cell !== cell);
  const job = {cell, sliders, keys: rangeOf(cell).map((each) => each.dataset.key)};
  queue.push(job);
  say(job, words.waiting);
  // A run of code that has since been changed, such as an endless loop, is not waited for.
  const last = current?.keys.at(-1);
  if (current?.made && current.made[last] !== stamps(draft.text)[last]) ask("DELETE", "/run");
  if (!current) work();
}

export function runAll() {
  const cells = allCells().filter((cell) => cell.dataset.kind === "code");
  const following = new Set(cells.flatMap((cell) => rangeOf(cell).slice(1)));
  for (const cell of cells) if (!following.has(cell)) run(cell);
}

export function stop() {
  for (const job of queue.splice(0)) say(job, "");
  if (current) current.isStopped = true;
  ask("DELETE", "/run");
}

async function work() {
  while ((current = queue.shift())) {
    const job = current;
    const shown = setTimeout(() => (stopButton.hidden = false), 400);
    say(job, words.running);
    followQueue(job);
    const said = job.cell.isConnected ? await attempt(job) : "";
    if (!queue.some(({cell}) => cell === job.cell)) say(job, said);
    clearTimeout(shown);
  }
  stopButton.hidden = true;
}

// Resolves to what to say beside the button.
async function attempt(job) {
  for (let tries = 0; tries < 3; tries++) {
    if (!(await draft.save())) return giveUp(draft.problem());
    if (job.isStopped) return "";
    job.made = stamps(draft.savedText);
    const reply = await ask("POST", "/run", {
      cell: job.keys.at(-1),
      first: job.keys[0],
      version: draft.savedVersion(),
      sliders: job.sliders,
      stamps: Object.fromEntries(job.keys.map((key) => [key, job.made[key]])),
    });
    if (reply.status === 409) await draft.refresh();
    else if (!reply.ok) return giveUp(reply.error);
    else if (reply.problem) return reply.problem;
    else {
      showRun(reply, job.made, job.keys);
      return job.keys.some((key) => reply.html[key]) ? "" : words.ran;
    }
  }
  return giveUp(words.noAnswer);
}

function giveUp(why) {
  for (const job of queue.splice(0)) say(job, "");
  return why;
}

// The longer the queue, the less often it is asked about.
async function followQueue(job) {
  for (let wait = 1500; await pause(wait), current === job; ) {
    const reply = await ask("GET", "/run");
    if (current === job) say(job, reply.said || words.running);
    wait = 2000 + 20 * (reply.ahead ?? 0);
  }
}
