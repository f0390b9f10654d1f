// A search box over each long list of tick boxes. What is ticked stays in sight, whatever is searched for.
for (const list of document.querySelectorAll(".choices")) {
  const labels = [...list.querySelectorAll("label")];
  if (labels.length <= 24) continue;
  const box = Object.assign(document.createElement("input"), { type: "search", placeholder: "Find by tag or name", ariaLabel: "Find a sensor" });
  const line = document.createElement("p");
  line.append(box);
  list.before(line);
  box.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    for (const label of labels) {
      const text = label.textContent.toLowerCase();
      label.hidden = !label.control.checked && !words.every((word) => text.includes(word));
    }
  });
}
