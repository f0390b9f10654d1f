// What every page does: the theme, the account menu, and saying so when it could not be refreshed.

// Call this before replacing part of the page, and its result afterwards, so that the keyboard keeps its place.
function holdFocus() {
  const held = document.activeElement;
  const name = (element) => element.getAttribute("href") ?? element.ariaLabel ?? element.textContent;
  const twins = () => [...document.getElementsByTagName(held.tagName)].filter((other) => name(other) === name(held));
  if (!held.matches("a, button, summary")) return () => {};
  const place = twins().indexOf(held);
  return () => document.activeElement === document.body && twins().at(Math.min(place, twins().length - 1))?.focus({ preventScroll: true });
}

(() => {
  const TIMEOUT = 10_000, OLD_AFTER = 30_000; // ms
  const POLLS = '[hx-trigger^="every"]';
  const root = document.documentElement, failing = new Set();
  let refreshedAt = Date.now(), restoreFocus = () => {};
  root.dataset.theme = localStorage.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

  document.addEventListener("click", ({ target }) => {
    if (!target.closest(".menu")) document.querySelector(".menu")?.removeAttribute("open");
    if (!target.closest("[data-theme-switch]")) return;
    localStorage.theme = root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    document.dispatchEvent(new Event("themechange"));
  });
  document.addEventListener("keydown", ({ key }) => {
    const menu = key === "Escape" && document.querySelector(".menu[open]");
    if (!menu) return;
    menu.open = false;
    menu.firstElementChild.focus();
  });

  // A server that hangs counts as one that is not answering.
  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (detail.elt.matches(POLLS)) detail.timeout = TIMEOUT;
  });

  // A refused refresh, as when a member has been removed, leaves the page as old as a lost one does.
  document.addEventListener("htmx:afterRequest", ({ detail: { xhr, requestConfig: { elt } } }) => {
    const isAnswered = xhr.status > 0 && xhr.status < (elt.matches(POLLS) ? 400 : 500);
    failing[isAnswered ? "delete" : "add"](elt);
    if (isAnswered) refreshedAt = Date.now();
    document.getElementById("offline").hidden = isAnswered && ![...failing].some((one) => one.isConnected && one.matches(POLLS));
  });

  // A tablet that wakes shows what was true when it went to sleep.
  document.addEventListener("visibilitychange", () => {
    if (document.querySelector(POLLS) && Date.now() - refreshedAt > OLD_AFTER) document.getElementById("offline").hidden = false;
  });

  // A part of a page that comes back as the sign-in form means that the sign-in has ended.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    restoreFocus = holdFocus();
    if (!detail.xhr.responseURL.includes("/sign-in/")) return;
    detail.shouldSwap = false;
    location.reload();
  });
  document.addEventListener("htmx:afterSwap", () => restoreFocus());
})();
