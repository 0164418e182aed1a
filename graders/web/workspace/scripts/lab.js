// The lab's page follows the class by itself.

setInterval(async () => {
  if (document.hidden || !document.getElementById("live").checked) return;
  const reply = await fetch(location.href).catch(() => null);
  const page = reply?.ok && new DOMParser().parseFromString(await reply.text(), "text/html");
  if (page) document.getElementById("lab").replaceWith(page.getElementById("lab"));
}, 10_000);
