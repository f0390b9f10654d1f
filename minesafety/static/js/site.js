// What every page does: the theme, and saying so when the server stops answering.
(() => {
  const root = document.documentElement;
  root.dataset.theme = localStorage.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

  document.addEventListener("click", ({ target }) => {
    if (!target.closest(".menu")) document.querySelector(".menu")?.removeAttribute("open");
    if (!target.closest("[data-theme-switch]")) return;
    localStorage.theme = root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    document.dispatchEvent(new Event("themechange"));
  });

  document.addEventListener("htmx:afterRequest", ({ detail: { xhr } }) => {
    document.getElementById("offline").hidden = xhr.status > 0 && xhr.status < 500;
  });

  // A part of a page that comes back as the sign-in form means that the sign-in has ended.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (!detail.xhr.responseURL.includes("/sign-in/")) return;
    detail.shouldSwap = false;
    location.reload();
  });
})();
