// Conveniences only: every page works without this script, in UTC.

const REFRESH_MILLIS = 15_000;

/** @param {string} selector @returns {HTMLElement | null} */
const find = (selector) => document.querySelector(selector);

// Pages are drawn on the server, which learns the viewer's zone from a cookie.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const hasZone = () => document.cookie.split("; ").includes(`hopline-zone=${zone}`);
if (!hasZone()) {
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS.
  document.cookie = `hopline-zone=${zone}; Path=/admin; Max-Age=31536000; SameSite=Lax`;
  const drawnIn = document.body.dataset.zone;
  if (hasZone() && drawnIn && drawnIn !== zone) location.replace(location.pathname + location.search);
}

/** @param {HTMLElement} button @param {string} text */
async function copy(button, text) {
  if (!navigator.clipboard) return void prompt("Copy this:", text);
  await navigator.clipboard.writeText(text);
  button.textContent = "Copied";
  setTimeout(() => button.replaceChildren("Copy"), 1500);
}

document.addEventListener("click", (event) => {
  const target = event.target;
  if (!(target instanceof HTMLElement)) return;
  if (target.dataset.copy) copy(target, target.dataset.copy);
  if (target.dataset.confirm && !confirm(target.dataset.confirm)) event.preventDefault();
  if (target instanceof HTMLInputElement && "selectAll" in target.dataset) {
    for (const box of target.form?.querySelectorAll("input") ?? []) box.checked = target.checked;
  }
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.closest("[role=search]")) target.form?.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  const search = find("[type=search]");
  if (event.key === "/" && search && !document.activeElement?.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

if (!find("[aria-invalid]") && !location.hash) {
  (
    find(".made [data-copy]") ??
    find("#key") ??
    (location.search ? null : find("#shorten #longUrl"))
  )?.focus();
}

/** @param {HTMLElement} part */
async function refresh(part) {
  if (document.hidden) return;
  const page = new DOMParser().parseFromString(await (await fetch(location.href)).text(), "text/html");
  const fresh = page.getElementById(part.id);
  if (fresh) part.replaceChildren(...fresh.childNodes);
}

const live = find("[data-refresh]");
if (live) setInterval(refresh, REFRESH_MILLIS, live);
