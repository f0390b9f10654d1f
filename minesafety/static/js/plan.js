// The mine plan: live pins on a drawing, placing them, and putting an airway's sensors in order.
(() => {
  const byId = (id) => document.getElementById(id);
  const root = byId("plan"), sheet = root.querySelector(".sheet"), urls = root.dataset;
  const tags = [...document.querySelectorAll("#tags option")].map((option) => option.value);
  const SHAPES = { alarm: "■ ", warning: "▲ ", attention: "◆ ", forecast: "◌ " };
  const NUDGES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
  const HANG = 9; // px from a dot to its label, as in plan.css
  const buttons = new Map();
  let pins = [], airways = [], order = [], mode = "watch", zoom = 1, dragged = null, nudged = null, writes = 0, saving = 0;

  const element = (name, properties, ...children) => {
    const made = Object.assign(document.createElement(name), properties);
    made.append(...children);
    return made;
  };
  const pinOf = (tag) => pins.find((pin) => pin.sensor === tag);
  const within = (share) => Math.min(Math.max(share, 0), 1);

  // The answer, or null once the reason has been shown.
  async function call(url, body) {
    const headers = { "Content-Type": "application/json", "X-CSRFToken": urls.token };
    const options = { signal: AbortSignal.timeout(10_000), ...(body && { method: "POST", headers, body: JSON.stringify(body) }) };
    const response = await fetch(url, options).catch(() => null);
    const answer = await response?.json().catch(() => null);
    byId("offline").hidden = Boolean(answer) && (response.ok || response.status === 400);
    if (body) Object.assign(byId("problem"), { hidden: response?.ok, textContent: answer?.detail ?? "That was not saved." });
    return response?.ok ? answer : null;
  }

  // One that overlaps a save may have been read before it, so it is passed over.
  async function refresh() {
    const before = saving ? null : writes, fresh = await call(urls.pins);
    if (before === writes) take(fresh);
    draw();
    setTimeout(refresh, 3000);
  }

  async function save(sensor, x, y) {
    if (!sensor) return byId("chosen").focus();
    saving += 1;
    const turn = ++writes, fresh = await call(urls.pins, { sensor, x, y });
    saving -= 1;
    if (turn === writes) take(fresh);
    draw();
  }

  function take(fresh) {
    if (!fresh || dragged || nudged) return;
    pins = fresh.filter((one) => one.x !== null);
    const elsewhere = fresh.filter((one) => one.x === null).map((one) => `${SHAPES[one.state]}${one.sensor} ${one.reading}`);
    byId("elsewhere").hidden = !elsewhere.length;
    byId("elsewhere").querySelector("span").textContent = elsewhere.join(", ");
  }

  function draw() {
    for (const [tag, button] of buttons) if (!pinOf(tag) && buttons.delete(tag)) button.remove();
    pins.forEach(drawPin);
    if (!dragged) untangle();
    const shown = mode === "order" ? [order] : airways.map((airway) => airway.sensors);
    sheet.querySelector("g").replaceChildren(...shown.flatMap(arrows));
    if (byId("unpinned")) byId("unpinned").textContent = `${tags.filter((tag) => !buttons.has(tag)).length} of ${tags.length} are not on this drawing.`;
  }

  function drawPin(pin) {
    if (!buttons.has(pin.sensor)) buttons.set(pin.sensor, sheet.appendChild(element("button", { value: pin.sensor })));
    const button = buttons.get(pin.sensor);
    const isChosen = mode === "order" ? order.includes(pin.sensor) : mode === "place" && byId("chosen").value === pin.sensor;
    const notes = [...pin.reasons, ...(pin.has_moved ? ["Moved since it was pinned"] : []), pin.age].filter(Boolean);
    Object.assign(button, { className: `pin ${pin.state}${isChosen ? " chosen" : ""}`, title: `${pin.name}, pinned by ${pin.by} on ${pin.since.slice(0, 10)}` });
    Object.assign(button.style, { left: `${100 * pin.x}%`, top: `${100 * pin.y}%` });
    if (!button.firstChild) button.append(element("span"), " ", element("b"), element("small"));
    const texts = [(SHAPES[pin.state] ?? "") + pin.sensor, pin.reading, notes.join(" · ")];
    texts.forEach((text, index) => (button.children[index].textContent = text));
  }

  // A label that would cover its neighbour's, or hang off the drawing, goes above its dot if there is room.
  function untangle() {
    const frame = sheet.getBoundingClientRect(), taken = [];
    const fits = (box) => box.top >= frame.top && box.bottom <= frame.bottom &&
      !taken.some((other) => box.left < other.right && other.left < box.right && box.top < other.bottom && other.top < box.bottom);
    for (const button of buttons.values()) button.classList.remove("above");
    const labels = [...buttons.values()].map((button) => [button, button.getBoundingClientRect()]);
    for (const [button, below] of labels.sort(([, one], [, other]) => one.left - other.left)) {
      const above = new DOMRect(below.x, below.y - below.height - 2 * HANG, below.width, below.height);
      taken.push(button.classList.toggle("above", !fits(below) && fits(above)) ? above : below);
    }
  }

  // Two lines from each pin to the next, which meet at an arrowhead.
  function arrows(sensors) {
    const stops = sensors.map(pinOf).filter(Boolean);
    return stops.slice(1).flatMap((to, index) => {
      const from = stops[index], middle = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
      return [[from, middle], [middle, to]].map(([start, end]) => {
        const line = document.createElementNS("http://www.w3.org/2000/svg", "line");
        Object.entries({ x1: start.x, y1: start.y, x2: end.x, y2: end.y }).forEach(([name, at]) => line.setAttribute(name, `${100 * at}%`));
        if (end === middle) line.setAttribute("marker-end", "url(#arrow)");
        return line;
      });
    });
  }

  function listAirways(fresh) {
    airways = fresh ?? airways;
    byId("airways").replaceChildren(...airways.flatMap((one) => [element("dt", {}, one.airway), element("dd", {}, one.sensors.join(" → "))]));
    byId("no-airways").hidden = airways.length > 0;
    byId("airway-names")?.replaceChildren(...airways.map((one) => new Option(one.airway)));
    draw();
  }

  function setOrder(next) {
    order = next;
    const without = (tag) => order.filter((other) => other !== tag);
    const tool = (text, ariaLabel, result) => element("button", { type: "button", ariaLabel, onclick: () => setOrder(result) }, text);
    const row = (tag, at) => element("li", {}, element("div", {}, element("span", {}, tag),
      tool("↑", `${tag} further upwind`, without(tag).toSpliced(Math.max(at - 1, 0), 0, tag)),
      tool("↓", `${tag} further downwind`, without(tag).toSpliced(at + 1, 0, tag)),
      tool("×", `Take ${tag} out`, without(tag))));
    const restoreFocus = holdFocus();
    byId("order").replaceChildren(...order.map(row));
    restoreFocus();
    draw();
  }

  function setMode(next) {
    mode = root.dataset.mode = next;
    root.querySelectorAll("[data-for]").forEach((part) => (part.hidden = part.dataset.for !== mode));
    root.querySelectorAll("button[data-mode]").forEach((button) => (button.ariaPressed = button.dataset.mode === mode));
    if (mode === "place") chooseNext();
    draw();
  }

  const chooseNext = () => (byId("chosen").value = tags.find((tag) => !pinOf(tag)) ?? "");

  sheet.addEventListener("click", async ({ target, clientX, clientY }) => {
    const tag = target.closest(".pin")?.value, box = sheet.getBoundingClientRect();
    if (mode === "watch" && tag) location.href = `${urls.sensors}${pinOf(tag).id}/`;
    if (mode === "order" && tag && !order.includes(tag)) setOrder([...order, tag]);
    if (mode === "place" && tag) (byId("chosen").value = tag), draw();
    if (mode !== "place" || tag) return;
    await save(byId("chosen").value, within((clientX - box.left) / box.width), within((clientY - box.top) / box.height));
    if (byId("problem").hidden) chooseNext();
    draw();
  });
  sheet.addEventListener("pointerdown", ({ target, pointerId, clientX, clientY }) => {
    const button = target.closest(".pin");
    if (mode !== "place" || !button) return;
    const pin = pinOf((byId("chosen").value = button.value));
    dragged = { pin, x: pin.x, y: pin.y, clientX, clientY };
    button.setPointerCapture(pointerId);
    draw();
  });
  sheet.addEventListener("pointermove", ({ clientX, clientY }) => {
    if (!dragged) return;
    dragged.pin.x = within(dragged.x + (clientX - dragged.clientX) / sheet.clientWidth);
    dragged.pin.y = within(dragged.y + (clientY - dragged.clientY) / sheet.clientHeight);
    draw();
  });
  sheet.addEventListener("lostpointercapture", () => {
    const { pin, x, y } = dragged ?? {};
    dragged = null;
    if (pin && (pin.x !== x || pin.y !== y)) save(pin.sensor, pin.x, pin.y);
  });
  sheet.addEventListener("keydown", (event) => {
    const pin = pinOf(event.target.value), nudge = NUDGES[event.key];
    if (mode !== "place" || !pin || !nudge) return;
    event.preventDefault();
    const step = event.shiftKey ? 0.05 : 0.005;
    Object.assign(pin, { x: within(pin.x + step * nudge[0]), y: within(pin.y + step * nudge[1]) });
    nudged = pin;
    draw();
  });
  // A held key makes one save.
  for (const name of ["keyup", "focusout"]) sheet.addEventListener(name, () => {
    const pin = nudged;
    nudged = null;
    if (pin) save(pin.sensor, pin.x, pin.y);
  });
  // Enter adds the tag that was typed. It must not save an order that is half made.
  byId("another")?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    event.target.dispatchEvent(new Event("change", { bubbles: true }));
  });
  document.addEventListener("click", ({ target }) => {
    if (target.matches("button[data-mode]")) setMode(target.dataset.mode);
    if (target.matches("#centre")) save(byId("chosen").value, 0.5, 0.5).then(() => buttons.get(byId("chosen").value)?.focus());
    if (target.matches("#unpin")) save(byId("chosen").value, null, null);
    if (!target.dataset.zoom) return;
    sheet.style.setProperty("--zoom", (zoom = Math.min(Math.max(zoom * 1.5 ** target.dataset.zoom, 1), 8)));
    draw();
  });
  root.addEventListener("change", ({ target }) => {
    const known = airways.find((one) => one.airway.toLowerCase() === target.value.trim().toLowerCase());
    if (target.id === "airway" && known) setOrder(known.sensors);
    if (target.id === "another" && tags.includes(target.value)) {
      setOrder([...new Set([...order, target.value])]);
      target.value = "";
    }
    draw();
  });
  root.addEventListener("submit", async (event) => {
    event.preventDefault();
    const fresh = await call(urls.airways, { airway: byId("airway").value, sensors: order });
    if (!fresh) return;
    event.target.reset();
    setOrder([]);
    setMode("watch");
    listAirways(fresh);
  });

  setMode("watch");
  refresh();
  call(urls.airways).then(listAirways);
})();
