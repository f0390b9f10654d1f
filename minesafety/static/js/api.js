// Swagger UI has a dark theme of its own, which is made to follow the choice on the other pages.
document.documentElement.classList.toggle("dark-mode", document.documentElement.dataset.theme === "dark");
