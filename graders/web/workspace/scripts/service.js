// What the page was given, and its requests.

const given = (id) => JSON.parse(document.getElementById(id).textContent);
export const settings = given("settings");
export const words = given("words");

// It never rejects: the status is 0 if the service did not answer.
export async function ask(method, path, body, query = {}) {
  const address = `${settings.api}${path}?${new URLSearchParams({notebook: settings.notebook, release: settings.release, group: settings.group, ...query})}`;
  const wellFormed = (_, value) => value?.toWellFormed?.() ?? value;
  try {
    const reply = await fetch(address, {
      method,
      headers: {"X-Form-Token": settings.token},
      body: body instanceof Blob ? body : JSON.stringify(body, wellFormed),
      signal: method === "POST" ? null : AbortSignal.timeout(60_000),
    });
    const answer = await reply.json();
    if (answer?.is_outdated) document.getElementById("outdated").hidden = false;
    if (answer?.has_new_group) document.getElementById("new-group").hidden = false;
    return {...answer, ok: reply.ok, status: reply.status};
  } catch {
    return {ok: false, status: 0, error: words.noAnswer};
  }
}

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A message under the top bar. With no content, it clears the last one.
export function tell(tone, ...content) {
  const plain = content.map((part) => part?.replaceAll?.("`", "") ?? part);
  const callout = element("div", {className: `callout ${tone}`}, ...plain);
  document.getElementById("told").replaceChildren(...(content.length ? [callout] : []));
}
