// The labelling page. The next episodes are fetched ahead and labels are saved behind, so a key never waits for the server.
(() => {
  const element = (id) => document.getElementById(id);
  const all = (selector) => [...document.querySelectorAll(selector)];
  const bench = element("bench");
  const AHEAD = 3;
  const PAINT_MS = 80;
  const POLL_MS = { busy: 700, idle: 10000 };

  const cards = new Map(); // by episode: a promise of what the server shows of it
  const given = new Set(); // labelled here, whether or not the queue knows yet
  const skipped = new Set();
  const undoable = []; // each the episodes of one key press, with their stamps after it
  let waiting = [];
  let current = null; // the card on show; none while the next is on its way, so that no key labels a curve unseen
  let address = ""; // where that card came from
  let [zoom, turn, unsaved, poll, wasBusy] = [0, 0, 0, 0, false];
  let saves = Promise.resolve();

  async function ask(url, method = "GET", body = undefined) {
    const headers = { Accept: "application/json", "Content-Type": "application/json", "X-CSRFToken": bench.dataset.token };
    const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) }).catch(() => null);
    if (!response) throw new Error("The server is not answering.");
    if (response.redirected) throw new Error("You have been signed out. Reload the page.");
    const answer = await response.json().catch(() => ({}));
    if (!response.ok) throw new Error(answer.detail ?? `The server refused (${response.status}).`);
    return answer;
  }

  function complain(text) {
    Object.assign(element("trouble"), { textContent: text, hidden: !text });
    delete element("trouble").dataset.episode;
  }

  // Showing

  const cardAddress = (id) => `${bench.dataset.pages}cards/${id}/?`;
  const upcoming = () => waiting.filter((id) => !given.has(id) && !skipped.has(id));

  function fetchCard(id) {
    const card = ask(cardAddress(id));
    card.catch(() => cards.delete(id));
    return card;
  }

  function open(id) {
    const card = cards.get(id) ?? fetchCard(id);
    cards.delete(id);
    zoom = 0;
    history.replaceState(null, "", `?episode=${id}`);
    return show(cardAddress(id), card);
  }

  async function show(from, coming = ask(`${from}&zoom=${zoom}`)) {
    const mine = ++turn;
    [current, address] = [null, from];
    try {
      const card = await coming;
      if (mine !== turn) return;
      [element("episode").hidden, element("nothing").hidden] = [false, true];
      if (element("spare").drawn === card) swapCharts();
      else await draw(element("chart"), card);
      if (mine !== turn) return;
      describe(card);
      fetchAhead();
    } catch (error) {
      element("episode").hidden = true;
      complain(`That episode could not be shown. ${error.message}`);
    }
  }

  async function draw(chart, card) {
    chart.drawn = null;
    await charts.draw(chart, card.figure);
    chart.removeAllListeners("plotly_selected");
    chart.on("plotly_selected", dragged);
    if (chart.figure === card.figure) chart.drawn = card;
  }

  // Drawing takes longer than all else together, so the next curve is drawn out of sight while this one is read.
  async function drawAhead(id) {
    const card = await cards.get(id)?.catch(() => null);
    await new Promise((done) => setTimeout(done, PAINT_MS));
    if (card && current && cards.has(id) && element("spare").drawn !== card) draw(element("spare"), card);
  }

  function swapCharts() {
    const [shown, spare] = [element("chart"), element("spare")];
    Object.assign(shown, { id: "spare", ariaHidden: "true", drawn: null });
    Object.assign(spare, { id: "chart", ariaHidden: "false", drawn: null });
  }

  const bandOf = (card) => card.figure.layout.shapes.find((shape) => shape.name === "current");

  function describe(card) {
    current = card;
    element("head").innerHTML = card.head;
    element("foot").innerHTML = card.foot;
    for (const button of all("[data-label]")) {
      const { label } = button.dataset;
      const chance = Object.hasOwn(card.chances, label) && !card.label ? Math.min(card.chances[label], 0.99) : 0;
      button.querySelector("output").textContent = chance >= 0.02 ? `${Math.round(100 * chance)}%` : "";
      button.classList.toggle("suggested", !card.label && label === card.suggested);
      button.ariaPressed = String(label === card.label);
    }
    bench.dataset.episode = card.id ?? "";
    if (element("times")) {
      const { start, end } = element("times").elements, band = bandOf(card);
      [start.value, end.value] = (band ? [band.x0, band.x1] : card.figure.layout.xaxis.range).map((time) => time.slice(0, 19));
    }
    markQueue();
    countSelected();
  }

  function markQueue() {
    for (const button of all("#queue [data-open]")) {
      button.hidden = given.has(Number(button.dataset.open));
      button.ariaCurrent = String(button.dataset.open === bench.dataset.episode);
    }
  }

  function fetchAhead() {
    const ids = upcoming().filter((id) => id !== current?.id);
    for (const id of ids.slice(0, AHEAD)) if (!cards.has(id)) cards.set(id, fetchCard(id));
    drawAhead(ids[0]);
  }

  function advance() {
    if (!upcoming().length) skipped.clear();
    if (upcoming().length) return open(upcoming()[0]);
    [current, address, bench.dataset.episode] = [null, "", ""];
    turn += 1;
    [element("episode").hidden, element("nothing").hidden] = [true, false];
    for (const button of all("[data-label]")) [button.className, button.querySelector("output").textContent] = ["", ""];
    history.replaceState(null, "", location.pathname);
    markQueue();
    countSelected();
  }

  async function refreshQueue() {
    clearTimeout(poll);
    const queue = await ask(`${bench.dataset.pages}queue/`).catch(() => null);
    element("offline").hidden = Boolean(queue);
    clearTimeout(poll);
    poll = setTimeout(refreshQueue, queue?.busy ? POLL_MS.busy : POLL_MS.idle);
    if (!queue) return;
    element("queue").innerHTML = queue.html;
    for (const name of ["waiting", "labelled"]) element(name).textContent = queue[name];
    [element("searching").hidden, element("all-done").hidden] = [!queue.busy, queue.busy];
    waiting = all("#queue [data-open]").map((button) => Number(button.dataset.open));
    if (wasBusy && !queue.busy) revised();
    wasBusy = queue.busy;
    markQueue();
    if (!element("nothing").hidden && upcoming().length) advance();
    else fetchAhead();
  }

  // The latest labels now count. A suggestion that is on show stays, or Enter could agree to one that nobody read.
  async function revised() {
    cards.clear();
    const shown = current;
    if (!shown?.id || shown.suggested || shown.label) return;
    const card = await fetchCard(shown.id).catch(() => null);
    if (card && current === shown) describe(card);
  }

  // Changing

  // One at a time and in order, so that an undo follows its label.
  function save(work, failed = () => {}) {
    unsaved += 1;
    element("saved").textContent = "Saving…";
    saves = saves
      .then(work)
      .then(
        (outcome) => (element("saved").textContent = outcome),
        (error) => {
          element("saved").textContent = "Not saved.";
          complain(`Not saved. ${error.message}`);
          failed();
        },
      )
      .finally(() => {
        unsaved -= 1;
        wasBusy = true;
        all('[data-do="undo"]').forEach((button) => (button.disabled = !undoable.length));
        if (!unsaved) refreshQueue();
      });
  }

  const selected = () => all("#alike input:checked").filter((box) => !given.has(Number(box.value)));

  function countSelected() {
    const count = selected().length;
    element("asking").textContent = count ? `What caused these ${count + 1}?` : "What caused it?";
  }

  function label(name) {
    if (!current?.id || !name || !("mayLabel" in bench.dataset)) return;
    const others = selected().map((box) => ({ id: Number(box.value), stamp: Number(box.dataset.stamp) }));
    const episodes = [{ id: current.id, stamp: current.stamp }, ...others];
    const title = all("[data-label]").find((button) => button.dataset.label === name)?.querySelector("b").textContent;
    episodes.forEach(({ id }) => given.add(id));
    // A complaint stays until its own episode is dealt with, since a fast hand may be several curves further on.
    if (element("trouble").dataset.episode === String(current.id) || !element("trouble").dataset.episode) complain("");
    save(
      async () => {
        undoable.push(await ask(`${bench.dataset.api}labels/`, "POST", { label: name, episodes }));
        return `Saved: ${title}${others.length ? ` for ${episodes.length} episodes` : ""}.`;
      },
      () => {
        element("trouble").dataset.episode = episodes[0].id;
        reopen(episodes);
      },
    );
    advance();
  }

  function reopen(episodes) {
    episodes.forEach(({ id }) => given.delete(id));
    cards.clear();
    return open(episodes[0].id);
  }

  function undo(episodes) {
    save(async () => {
      const last = episodes ?? undoable.pop();
      if (!last) return "There is nothing to undo.";
      const undone = await ask(`${bench.dataset.api}labels/undo/`, "POST", { episodes: last });
      // An earlier label of ours on the same episode can be undone next.
      for (const { id, stamp } of undone) for (const each of undoable.flat()) if (each.id === id) each.stamp = stamp;
      await reopen(undone);
      return "Undone.";
    });
  }

  function dragged(selection) {
    if (!selection?.range || !current || !("mayLabel" in bench.dataset)) return;
    const axis = Object.keys(selection.range).find((key) => key.startsWith("y"));
    const [start, end] = selection.range.x.map((x) => x.replace?.(" ", "T") ?? x).sort((a, b) => (a < b ? -1 : 1));
    const { id, stamp, sensors } = current, band = bandOf(current);
    const adjusts = id && axis === "y" && (!band || (start <= band.x1 && end >= band.x0));
    const where = sensors.length ? { sensor: sensors[Number(axis.slice(1) || 1) - 1] } : { part_of: id };
    complain("");
    save(
      async () => {
        const episodes = `${bench.dataset.api}episodes/`;
        const episode = await (adjusts
          ? ask(`${episodes}${id}/`, "PUT", { start, end, stamp })
          : ask(episodes, "POST", { start, end, ...where }));
        await reopen([episode]);
        return adjusts ? "Episode adjusted." : "Episode added.";
      },
      () => show(address),
    );
  }

  function rescale(step) {
    if (!current?.sensors.length) return;
    zoom = Math.max(-3, Math.min(4, zoom + step));
    show(address);
  }

  const actions = {
    accept: () => label(current?.label ? "" : current?.suggested),
    next: () => (current?.id && skipped.add(current.id), advance()),
    undo: () => undo(),
    takeBack: () => current && undo([{ id: current.id, stamp: current.stamp }]),
    wider: () => rescale(1),
    closer: () => rescale(-1),
    all() {
      const boxes = all("#alike input");
      const checked = boxes.some((box) => !box.checked);
      boxes.forEach((box) => (box.checked = checked));
      element("alike")?.scrollIntoView({ block: "nearest" });
      countSelected();
    },
    remove() {
      const { id, stamp } = current;
      save(async () => {
        await ask(`${bench.dataset.api}episodes/${id}/?stamp=${stamp}`, "DELETE");
        given.add(id);
        advance();
        return "Episode removed.";
      });
    },
  };
  const KEYS = { enter: "accept", n: "next", arrowright: "next", u: "undo", z: "undo", a: "all", "-": "wider", "+": "closer", "=": "closer" };

  document.addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const typing = event.target.matches("select, textarea, input:not([type=checkbox])");
    const chord = (event.ctrlKey || event.metaKey || event.altKey) && key !== "z";
    // A held key must not label the whole queue, and Enter on a link or button is that control's.
    if (typing || chord || event.repeat || (key === "enter" && event.target.matches("a, button, summary"))) return;
    const button = all("[data-key]").find((each) => each.dataset.key === key);
    if (!button && !KEYS[key]) return;
    event.preventDefault();
    if (button) label(button.dataset.label);
    else actions[KEYS[key]]();
  });

  bench.addEventListener("click", ({ target, detail }) => {
    const button = target.closest("[data-label], [data-do], [data-open]");
    if (!button) return;
    if (detail) button.blur(); // after a mouse click, Enter still means "agree"
    if (detail > 1 && "label" in button.dataset) return; // a double click would label the next curve too
    if ("label" in button.dataset) label(button.dataset.label);
    else if ("do" in button.dataset) actions[button.dataset.do]();
    else open(Number(button.dataset.open));
  });
  bench.addEventListener("change", countSelected);

  element("browse")?.addEventListener("submit", (event) => {
    event.preventDefault();
    document.activeElement.blur();
    zoom = 0;
    show(`${bench.dataset.pages}browse/?${new URLSearchParams(new FormData(event.target))}`);
  });
  element("times")?.addEventListener("submit", (event) => {
    event.preventDefault();
    document.activeElement.blur();
    dragged({ range: { x: [...new FormData(event.target).values()], y: [] } });
  });
  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

  const query = new URLSearchParams(location.search);
  if (query.has("episode")) open(Number(query.get("episode"))).then(() => query.has("together") && actions.all());
  refreshQueue().then(() => address || advance());
})();
