"use strict";

// A file is looked at as soon as it is chosen, so that a slip is pointed out before it is sent.
for (const form of document.querySelectorAll("form[data-preview]")) {
  const status = form.nextElementSibling;
  const input = form.elements.notebook;
  input.addEventListener("change", async () => {
    const [file] = input.files;
    status.replaceChildren();
    status.className = "";
    if (!file) return;
    const sent = fetch(form.dataset.preview, { method: "POST", body: new FormData(form) });
    const { warning } = await sent.then((reply) => reply.json()).catch(() => ({}));
    if (!warning || file !== input.files[0]) return;
    status.className = "callout partial";
    status.appendChild(document.createElement("p")).textContent = warning.replaceAll("`", "");
  });
}
