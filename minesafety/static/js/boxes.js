// The box editor. Here a box is [left, top, right, bottom], from 0 to 1; the server has centre and size.
(() => {
  const [sheet, problem, state, saving, split] = ["sheet", "problem", "state", "saving", "split"].map((id) =>
    document.getElementById(id),
  );
  const [stage, layer, canEdit] = [sheet.parentElement, sheet.querySelector("g"), "save" in sheet.dataset];
  const { width, height } = sheet.viewBox.baseVal;
  const CORNERS = [[0, 1], [2, 1], [0, 3], [2, 3]]; // each as its places in a box
  const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const SLIP = 4; // screen pixels: a shorter drag is a click
  const SMALLEST = 0.002;

  const toEdges = ([x, y, w, h]) => [x - w / 2, y - h / 2, x + w / 2, y + h / 2];
  const toCentre = ([l, t, r, b]) => [(l + r) / 2, (t + b) / 2, r - l, b - t];
  const within = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);
  const ordered = ([l, t, r, b]) => [Math.min(l, r), Math.min(t, b), Math.max(l, r), Math.max(t, b)];

  const label = JSON.parse(document.getElementById("label").textContent);
  let boxes = label.boxes?.map(toEdges) ?? null; // null: unlabelled. Empty: no flame
  let [chosen, zoom, scale, drag] = [-1, 1, 1, null];
  const earlier = [];

  function shape(parent, tag, attributes) {
    const element = parent.appendChild(document.createElementNS(sheet.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  }

  function drawBox(group, box, index) {
    const place = { x: box[0] * width, y: box[1] * height, width: (box[2] - box[0]) * width, height: (box[3] - box[1]) * height };
    group.replaceChildren();
    group.classList.toggle("chosen", index === chosen);
    group.ariaLabel = `Flame ${index + 1}`;
    shape(group, "rect", { ...place, class: "edge" });
    shape(group, "rect", { ...place, class: "body" });
    if (index !== chosen) return;
    CORNERS.forEach(([x, y], corner) => {
      const centre = { cx: box[x] * width, cy: box[y] * height };
      // A finger needs room, which lies outside the box so that a small one can still be moved.
      const outside = { cx: centre.cx + ((x - 1) * 8) / scale, cy: centre.cy + ((y - 2) * 8) / scale };
      shape(group, "circle", { ...outside, r: 20 / scale, class: "reach", "data-corner": corner });
      shape(group, "circle", { ...centre, r: 5 / scale, class: "grip" });
    });
  }

  // The groups are kept from one drawing to the next, so that the keyboard's focus is too.
  function draw() {
    const count = boxes?.length ?? 0;
    if (chosen >= count) chosen = -1;
    while (layer.children.length > count) layer.lastChild.remove();
    while (layer.children.length < count)
      shape(layer, "g", { "data-box": layer.children.length, role: "img", ...(canEdit && { tabindex: 0 }) });
    boxes?.forEach((box, index) => drawBox(layer.children[index], box, index));
    state.textContent = boxes ? (count ? `${count} flame${count > 1 ? "s" : ""}` : "No flame") : "Unlabelled";
    const idle = { remove: chosen < 0, undo: !earlier.length, further: zoom === 1, closer: zoom === 16 };
    for (const button of document.querySelectorAll("[data-action]")) button.disabled = !!idle[button.dataset.action];
  }

  function fit(factor = 1) {
    zoom = within(zoom * factor, 1, 16);
    const middle = [(stage.scrollLeft + stage.clientWidth / 2) / stage.scrollWidth, (stage.scrollTop + stage.clientHeight / 2) / stage.scrollHeight];
    const [x, y] = chosen < 0 ? middle : toCentre(boxes[chosen]);
    scale = zoom * Math.min((stage.offsetWidth - 56) / width, (stage.offsetHeight - 56) / height);
    Object.assign(sheet.style, { width: `${width * scale}px`, height: `${height * scale}px` });
    stage.scrollTo(x * stage.scrollWidth - stage.clientWidth / 2, y * stage.scrollHeight - stage.clientHeight / 2);
    draw();
  }

  // Saves go one after another, each with the revision that the last one returned.
  let [saved, timer, isUnsaved] = [Promise.resolve(), null, false];

  async function send() {
    if (!isUnsaved) return;
    const now = () => JSON.stringify([drag ? drag.before : boxes, split.value]);
    const sent = now();
    const [edges, part] = JSON.parse(sent);
    try {
      const response = await fetch(sheet.dataset.save, {
        method: "PUT",
        headers: { "Content-Type": "application/json", "X-CSRFToken": sheet.dataset.token },
        body: JSON.stringify({ boxes: edges?.map(toCentre) ?? null, split: part, revision: label.revision }),
      });
      const answer = await response.json();
      if (!response.ok) throw new Error(`${answer.detail ?? ""}${response.status === 409 ? " Reload to see theirs." : ""}`);
      [label.revision, isUnsaved, problem.hidden] = [answer.revision, sent !== now(), true];
      if (!isUnsaved) saving.textContent = "Saved";
    } catch (error) {
      saving.textContent = "Not saved";
      const reason = error.name === "Error" ? error.message : "The server is not answering. Change anything to try again.";
      Object.assign(problem, { textContent: `Not saved. ${reason}`, hidden: false });
    }
  }

  const flush = () => (saved = saved.then(send));

  function changed(before) {
    if (before !== undefined) earlier.push(before);
    [isUnsaved, saving.textContent] = [true, "Saving"];
    clearTimeout(timer);
    timer = setTimeout(flush, 300); // so that a held arrow key makes one save
    draw();
  }

  function replace(others, choice = -1) {
    const before = boxes;
    [boxes, chosen] = [others, choice];
    changed(before);
    layer.children[chosen]?.focus({ preventScroll: true });
  }

  function moved([l, t, r, b], across, down) {
    const [x, y] = [within(across, -l, 1 - r), within(down, -t, 1 - b)];
    return [l + x, t + y, r + x, b + y];
  }

  const ACTIONS = {
    add: () => replace([...(boxes ?? []), [0.4, 0.4, 0.6, 0.6]], boxes?.length ?? 0),
    // Deleting the last box says only that it was wrong. "No flame" is a claim that someone must make.
    remove: () => replace(boxes.length > 1 ? boxes.toSpliced(chosen, 1) : null),
    clear: () => replace([]),
    undo: () => ((boxes = earlier.pop()), changed()),
    closer: () => fit(2),
    further: () => fit(0.5),
  };

  function pointOf({ clientX, clientY }) {
    const frame = sheet.getBoundingClientRect();
    return [within((clientX - frame.left) / frame.width), within((clientY - frame.top) / frame.height)];
  }

  function pressed(event) {
    if (!canEdit || event.button || !event.isPrimary || event.target === stage && event.pointerType !== "mouse") return;
    if (event.target === stage && (event.offsetX >= stage.clientWidth || event.offsetY >= stage.clientHeight)) return; // a scroll bar
    const under = Number(event.target.closest("[data-box]")?.dataset.box ?? -1);
    // Only the chosen box moves, so that a flame can be boxed within another's box.
    const index = under >= 0 && under === chosen ? under : -1;
    drag = { under, index, corner: CORNERS[event.target.dataset.corner], from: pointOf(event), before: boxes };
    sheet.setPointerCapture(event.pointerId);
  }

  function dragged(event) {
    if (!drag || !event.isPrimary) return;
    const [to, { from, index, corner, before }] = [pointOf(event), drag];
    const [across, down] = [to[0] - from[0], to[1] - from[1]];
    drag.hasMoved ||= Math.hypot(across * width, down * height) * scale > SLIP;
    if (!drag.hasMoved) return;
    let box = index < 0 ? [...from, ...to] : corner ? [...before[index]] : moved(before[index], across, down);
    if (corner) [box[corner[0]], box[corner[1]]] = [within(box[corner[0]] + across), within(box[corner[1]] + down)];
    chosen = index < 0 ? (before?.length ?? 0) : index;
    boxes = (before ?? []).toSpliced(chosen, 1, ordered(box));
    draw();
  }

  function released(event) {
    if (!drag || !event.isPrimary) return;
    const { before, hasMoved, under } = drag;
    drag = null;
    if (event.type === "pointerup" && hasMoved && Math.min(...toCentre(boxes[chosen]).slice(2)) >= SMALLEST) changed(before);
    else [boxes, chosen] = [before, under];
    draw();
    layer.children[chosen]?.focus({ preventScroll: true });
  }

  function nudge({ key, shiftKey, altKey }) {
    const [across, down] = ARROWS[key].map((sign) => sign * (altKey ? 0.002 : 0.02));
    const [l, t, r, b] = boxes[chosen];
    const resized = [l, t, within(r + across, l + SMALLEST), within(b + down, t + SMALLEST)];
    replace(boxes.with(chosen, shiftKey ? resized : moved(boxes[chosen], across, down)), chosen);
  }

  document.addEventListener("keydown", (event) => {
    const key = { "=": "+", backspace: "delete" }[event.key.toLowerCase()] ?? event.key.toLowerCase();
    if (drag || event.target.matches("input, select") || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
    const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
    if (ARROWS[event.key] && chosen >= 0) nudge(event);
    else if (key === "escape") (chosen = -1), draw();
    else if (control) control.click();
    else return;
    event.preventDefault();
  });

  document.addEventListener("click", async (event) => {
    const [button, link] = [event.target.closest("[data-action]"), event.target.closest("a[data-key]")];
    if (button) ACTIONS[button.dataset.action]();
    if (!link || !isUnsaved) return;
    event.preventDefault();
    await flush();
    if (!isUnsaved) location.assign(link.href);
  });

  stage.addEventListener("focusin", ({ target }) => {
    if (drag || !target.dataset.box || chosen === Number(target.dataset.box)) return;
    chosen = Number(target.dataset.box);
    draw();
  });
  stage.addEventListener("pointerdown", pressed);
  sheet.addEventListener("pointermove", dragged);
  for (const name of ["pointerup", "pointercancel"]) sheet.addEventListener(name, released);
  addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
  addEventListener("resize", () => fit());
  if (split) Object.assign(split, { value: label.split, onchange: () => changed() });
  fit();
})();
