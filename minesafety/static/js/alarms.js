// A box in a table's head ticks the rows that are there now. One that arrives later has not been seen, and stays clear.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-tick-all]")) return;
  for (const box of target.closest("table").querySelectorAll('input[name="ref"]')) box.checked = target.checked;
});
