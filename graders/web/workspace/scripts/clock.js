// An exam's clock. It counts down from what the service last said, and decides nothing.

import * as draft from "./draft.js";
import {ask, settings, tell, words} from "./service.js";

const shown = document.getElementById("clock");
let end = performance.now() + 1000 * settings.clock.seconds_left;
let nextLook = 0;
let isLooking = false;
let said = "";
const left = () => Math.max(0, (end - performance.now()) / 1000);

function sayOnce(text, tone) {
  if (said !== text) tell(tone, (said = text));
}

async function look() {
  if (isLooking) return;
  isLooking = true;
  const asked = performance.now();
  const reply = await ask("GET", "/clock");
  if (reply.ok && reply.ends) {
    const later = asked + 1000 * reply.seconds_left;
    if (Date.parse(reply.ends) > Date.parse(settings.clock.ends)) sayOnce(words.moreTime, "good");
    [end, settings.clock] = [later, reply];
  } else if (reply.status === 423) tell("bad", reply.error);
  else if ((reply.ok || reply.status === 403) && (await draft.save())) location.reload();
  nextLook = performance.now() + (left() ? 15_000 : 2000);
  isLooking = false;
}

function tick() {
  const seconds = Math.ceil(left());
  const two = (number) => String(Math.floor(number)).padStart(2, "0");
  shown.textContent = `${seconds >= 3600 ? `${Math.floor(seconds / 3600)}:` : ""}${two((seconds / 60) % 60)}:${two(seconds % 60)}`;
  shown.classList.toggle("short", seconds <= 300);
  if (seconds <= 300 && seconds > 290) sayOnce(words.fiveMinutes, "partial");
  if (seconds && seconds <= 3 && !draft.isSaved()) draft.save(); // so that the last keys are in time
  if (!seconds && said !== words.timeOver) nextLook = 0;
  document.getElementById("hand-in")?.toggleAttribute("hidden", !seconds);
  if (!seconds) sayOnce(words.timeOver, "bad");
  if (performance.now() > nextLook) look();
}

export function startClock() {
  if (!shown) return;
  nextLook = performance.now() + 15_000;
  tick();
  setInterval(tick, 250);
  draft.events.addEventListener("late", () => (nextLook = 0));
  // A computer that has slept has not counted.
  for (const kind of ["online", "focus", "visibilitychange"]) addEventListener(kind, () => (nextLook = 0));
}
