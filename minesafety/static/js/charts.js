// Draws each <div class="chart" data-src="URL of a figure">, in the colours of the theme.
//   data-zoom            fetch again with `from` and `to` on each zoom
//   data-zoom="address"  also keep that period in the page's address, and in [data-follows-zoom] links and forms
//   data-refresh="5"     fetch again every so many seconds
// Within the same [data-chart-frame], a button with data-from shows all since then, and a [data-period] form any period.
// Other scripts may call charts.draw(element, figure) and charts.load(element).
const charts = (() => {
  const AXIS = { gridcolor: "var(--grid)", linecolor: "var(--rule)", zeroline: false, automargin: true, ticklabelstandoff: 3 };
  const TEMPLATE = {
    layout: {
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      font: { family: "system-ui, sans-serif", size: 13, color: "var(--ink)" },
      margin: { l: 56, r: 12, t: 16, b: 44 },
      colorway: ["var(--line)", "var(--forecast)", "var(--attention)", "var(--muted)"],
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      hoverlabel: { bgcolor: "var(--card)", bordercolor: "var(--rule)", font: { color: "var(--ink)" } },
      xaxis: AXIS,
      yaxis: AXIS,
    },
  };
  const OPENED = Date.now();
  const CONFIG = { responsive: true, displayModeBar: false, doubleClick: "autosize", showTips: false };
  const LABEL = { size: 12, row: 16, leader: 12, leastWidth: 72 }; // pixels
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = `${LABEL.size}px ${TEMPLATE.layout.font.family}`;

  // Heights as near as can be to those wanted, which are sorted, but a row apart and within the panel.
  function spread(wanted, panelHeight) {
    const heights = [];
    for (const height of wanted) heights.push(Math.max(height, (heights.at(-1) ?? -LABEL.row / 2) + LABEL.row));
    return heights.map((height, at) => Math.min(height, panelHeight - (heights.length - at - 0.5) * LABEL.row));
  }

  function labelsOfPanel(lines, axis, plotHeight) {
    const { range: [low, high], domain: [bottom, top] = [0, 1] } = axis, panelHeight = plotHeight * (top - bottom);
    const rows = lines.flatMap(({ y0, line, beside }) => beside.map((label) => ({ ...label, y: y0, color: line.color })));
    rows.reverse().sort((a, b) => a.y - b.y); // from the bottom up
    if (rows[0].heading) rows.push({ text: rows[0].heading, y: rows.at(-1).y, color: "var(--attention)", ended: true });
    const wanted = rows.map(({ y }) => (panelHeight * (y - low)) / (high - low));
    return spread(wanted, panelHeight).map((height, at) => {
      const { text, y, color, ended } = rows[at];
      const place = { xref: "paper", x: 1, yref: lines[0].yref ?? "y", y, xanchor: "left", ax: LABEL.leader, ay: wanted[at] - height };
      return { text, font: { size: LABEL.size, color }, borderpad: 1, ...place, arrowhead: 0, arrowwidth: 1, arrowcolor: ended ? "rgba(0,0,0,0)" : color };
    });
  }

  // Plotly's own labels of shapes lie on the curves and on each other. These stand in the margin, led to their lines.
  function withLabels(layout) {
    const lines = (layout.shapes ?? []).filter((shape) => shape.beside?.length);
    if (!lines.length) return layout;
    const margin = { ...TEMPLATE.layout.margin, ...layout.margin }, axisOf = (line) => (line.yref ?? "y").replace("y", "yaxis");
    const labels = [...new Set(lines.map(axisOf))].flatMap((axis) =>
      labelsOfPanel(lines.filter((line) => axisOf(line) === axis), layout[axis], layout.height - margin.t - margin.b));
    margin.r = LABEL.leader + 8 + Math.max(LABEL.leastWidth, ...labels.map(({ text }) => ruler.measureText(text).width));
    return { ...layout, margin, annotations: [...(layout.annotations ?? []), ...labels] };
  }

  function themed(figure) {
    const style = getComputedStyle(document.documentElement);
    const resolve = (key, value) =>
      typeof value === "string" && value.startsWith("var(--") ? style.getPropertyValue(value.slice(4, -1)) : value;
    const layout = withLabels({ height: 320, template: TEMPLATE, ...figure.layout });
    return JSON.parse(JSON.stringify({ data: figure.data, layout }, resolve));
  }

  async function draw(element, figure) {
    const isNew = !element.figure;
    if (isNew) element.replaceChildren();
    element.figure = figure;
    const { data, layout } = themed(figure);
    element.style.height = `${layout.height}px`; // when the window is resized, Plotly takes the element's own height
    await Plotly.react(element, { data, layout, config: { ...CONFIG, ...figure.config } });
    if (isNew && "zoom" in element.dataset) element.on("plotly_relayout", (change) => zoomed(element, change));
    element.dispatchEvent(new CustomEvent("chartdrawn", { bubbles: true }));
  }

  function withPeriod(address, period) {
    const url = new URL(address, location);
    for (const [name, value] of Object.entries(period ?? {})) {
      if (value) url.searchParams.set(name, value);
      else url.searchParams.delete(name);
    }
    return url;
  }

  async function load(element) {
    const turn = (element.turn = (element.turn ?? 0) + 1);
    element.ariaBusy = "true";
    try {
      const url = withPeriod(element.dataset.src, element.period);
      const response = await fetch(url, { headers: { Accept: "application/json" } });
      const answer = await response.json();
      if (!response.ok) throw new Error(answer.detail);
      if (turn === element.turn) await draw(element, answer);
    } catch (error) {
      if (turn === element.turn) fail(element, error);
    }
    if (turn === element.turn) element.ariaBusy = "false";
  }

  // An old curve left standing would pass for the present one.
  function fail(element, error) {
    Plotly.purge(element);
    element.figure = null;
    element.style.height = "";
    const textContent = `The chart could not be loaded. ${error.name === "Error" ? error.message : ""}`;
    element.replaceChildren(Object.assign(document.createElement("p"), { className: "notice error", textContent }));
  }

  function zoomed(element, change) {
    if (change["xaxis.autorange"]) return show(element, null);
    if (!Object.keys(change).some((key) => key.startsWith("xaxis.range"))) return;
    const [from, to] = element.layout.xaxis.range;
    show(element, { from, to });
  }

  function show(element, period) {
    element.period = period;
    for (const button of frameOf(element)?.querySelectorAll("[data-from]") ?? []) {
      button.ariaPressed = ["from", "to"].every((end) => (button.dataset[end] ?? "") === (period?.[end] ?? ""));
    }
    if (element.dataset.zoom === "address") share(period ?? { from: "", to: "" });
    return load(element);
  }

  function share(period) {
    history.replaceState(null, "", withPeriod(location.href, period));
    for (const follower of document.querySelectorAll("[data-follows-zoom]")) {
      if (follower.href) follower.href = withPeriod(follower.href, period);
      else for (const name in period) follower.elements[name].value = period[name] ?? "";
    }
  }

  function start(element) {
    if (element.turn) return;
    const query = new URLSearchParams(location.search);
    show(element, element.dataset.zoom === "address" ? { from: query.get("from"), to: query.get("to") } : null);
    if (!element.dataset.refresh) return;
    const timer = setInterval(
      () => (element.isConnected ? load(element) : clearInterval(timer)),
      1000 * element.dataset.refresh,
    );
  }

  // A fed sensor's "Last hour" is an hour, however long the page has been open.
  function moveOn(button) {
    button.firstFrom ??= Date.parse(`${button.dataset.from.replace(" ", "T")}Z`);
    button.dataset.from = new Date(button.firstFrom + Date.now() - OPENED).toISOString().slice(0, 19);
  }

  const frameOf = (element) => element.closest("[data-chart-frame]");
  const all = () => document.querySelectorAll(".chart");
  const startAll = () => all().forEach((element) => element.dataset.src && start(element));
  startAll();
  document.addEventListener("htmx:afterSettle", startAll);
  document.addEventListener("themechange", () => all().forEach((one) => one.figure && draw(one, one.figure)));
  document.addEventListener("click", ({ target }) => {
    const chart = target.matches("[data-from]") && frameOf(target)?.querySelector(".chart");
    if (chart && "movesOn" in target.dataset) moveOn(target);
    if (chart) show(chart, { from: target.dataset.from, to: target.dataset.to });
  });
  document.addEventListener("submit", (event) => {
    if (!event.target.matches("[data-period]")) return;
    event.preventDefault();
    show(frameOf(event.target).querySelector(".chart"), Object.fromEntries(new FormData(event.target)));
  });
  document.addEventListener("chartdrawn", ({ target }) => {
    const form = frameOf(target)?.querySelector("[data-period]:not(:focus-within)");
    if (form) [form.elements.from.value, form.elements.to.value] = target.figure.layout.xaxis.range.map((time) => time.slice(0, 16));
  });
  return { draw, load };
})();
