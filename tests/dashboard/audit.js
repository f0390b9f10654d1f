// What is wrong with the open page, for someone on a tablet, at a keyboard or with a screen reader.
() => {
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility() && !each.closest(".chart"));
  const tag = (element) => element.cloneNode().outerHTML.slice(0, 120);
  const isNamed = (control) =>
    [control.ariaLabel, control.matches("a, button, summary") && control.textContent, control.querySelector("img")?.alt, ...[...(control.labels ?? [])].map((label) => label.textContent)]
      .some((name) => name && name.trim());
  const ids = [...document.querySelectorAll("[id]")].filter((each) => !each.closest(".chart, #js-plotly-tester")).map((each) => each.id);
  const { scrollWidth, clientWidth } = document.documentElement;
  return [
    ...(scrollWidth > clientWidth ? [`scrolls sideways by ${scrollWidth - clientWidth} px`] : []),
    ...(shown("h1").length === 1 ? [] : ["needs exactly one main heading"]),
    ...shown("a, button, summary, input, select, textarea, audio").filter((each) => !isNamed(each)).map((each) => `unlabelled: ${tag(each)}`),
    ...shown("img:not([alt])").map((each) => `undescribed: ${tag(each)}`),
    ...ids.filter((id, place) => ids.indexOf(id) < place).map((id) => `repeated id: ${id}`),
    ...[...document.querySelectorAll(".chart .error")].map((each) => each.textContent),
  ];
}
