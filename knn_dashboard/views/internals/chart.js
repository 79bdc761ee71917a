// Draws a Plotly figure and reports clicks. Unlike st.plotly_chart it updates the chart in place,
// which keeps the zoom, and it reports where a click fell even if no point is there.

const DOUBLE_CLICK = { milliseconds: 300, pixels: 6 };
// A swipe must scroll the page. There, the toolbar's first button turns zooming on.
const TOUCH = matchMedia("(pointer: coarse), (max-width: 599px)");
const MENUS = '[data-testid="stPopoverBody"], [role="listbox"], [role="menu"]';

async function loadedPlotly() {
  if (!window.Plotly) await new Promise((resolve) => addEventListener("knn-plotly", resolve));
  return window.Plotly;
}

function themed(spec, element) {
  const css = getComputedStyle(element);
  const theme = (name) => css.getPropertyValue(`--st-${name}`).trim();
  const colors = {
    ink: theme("text-color"),
    paper: theme("background-color"),
    accent: theme("primary-color"),
  };
  const swap = (value) => (Array.isArray(value) ? value.map(swap) : (colors[value] ?? value));
  const figure = JSON.parse(spec, (key, value) => (key.endsWith("color") ? swap(value) : value));
  figure.layout.font.family = theme("font");
  figure.layout.modebar = { bgcolor: colors.paper, color: "#8a8f99", activecolor: colors.ink };
  return [figure, colors.ink];
}

async function draw(plot) {
  const Plotly = await loadedPlotly();
  const { spec, zoomable } = plot.input;
  const height = plot.clientHeight;
  const [figure, ink] = themed(spec, plot);
  const state = `${ink}${plot.clientWidth}${height}${spec}`;
  if (!plot.isConnected || !plot.clientWidth || plot.drawn === state) return;
  const isNew = !plot.drawn;
  plot.drawn = state;
  const { words } = plot.input;
  const reset = resetButton(Plotly, words["Show everything"]);
  const mouseButtons = ["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", reset, "toImage"];
  if (TOUCH.matches) figure.layout.dragmode = false;
  await Plotly.react(plot, figure.data, { ...figure.layout, height, width: plot.clientWidth }, {
    displaylogo: false,
    showSendToCloud: false,
    showTips: false,
    doubleClick: false,
    displayModeBar: zoomable && (TOUCH.matches || "hover"),
    locale: "page",
    locales: { page: { dictionary: words } },
    modeBarButtons: [TOUCH.matches ? ["zoom2d", reset] : mouseButtons],
  });
  if (isNew) plot.on("plotly_click", (event) => onClick(plot, event));
}

function showEverything(plot) {
  const { xaxis, yaxis } = JSON.parse(plot.input.spec).layout;
  window.Plotly.relayout(plot, { "xaxis.range": xaxis.range, "yaxis.range": yaxis.range });
  if (TOUCH.matches) window.Plotly.relayout(plot, { dragmode: false });
}

function resetButton(Plotly, name) {
  if (window.knnReset?.name !== name) window.knnReset = { name, icon: Plotly.Icons.home, click: showEverything };
  return window.knnReset;
}

// Plotly says where a mouse clicked, but not where a finger tapped.
function spotOf(plot, { clientX, clientY }) {
  const box = plot.querySelector(".nsewdrag").getBoundingClientRect();
  const along = ({ range: [low, high] }, share) => low + share * (high - low);
  return {
    x: along(plot.layout.xaxis, (clientX - box.left) / box.width),
    y: along(plot.layout.yaxis, (box.bottom - clientY) / box.height),
  };
}

// A click waits a moment, in case it is the first half of a double click, which resets the zoom.
function onClick(plot, { points, event }) {
  const first = plot.waitingClick;
  const gap = first && Math.hypot(event.clientX - first.x, event.clientY - first.y);
  if (first ? gap < DOUBLE_CLICK.pixels : event.detail > 1) {
    clearTimeout(first?.timer);
    plot.waitingClick = null;
    if (plot.input.zoomable) showEverything(plot);
    return;
  }
  if (!plot.input.clickable || plot.ignoresClick) return;
  const point = points?.[0];
  const click = {
    ...spotOf(plot, event),
    on: point?.data.meta ?? null,
    number: point?.customdata ?? null,
  };
  const timer = setTimeout(() => {
    if (plot.waitingClick?.timer === timer) plot.waitingClick = null;
    plot.send("click", click);
  }, DOUBLE_CLICK.milliseconds);
  plot.waitingClick = { x: event.clientX, y: event.clientY, timer };
}

export default function ({ parentElement, data, setTriggerValue }) {
  let plot = parentElement.querySelector(".knn-chart");
  if (!plot) {
    plot = parentElement.appendChild(document.createElement("div"));
    plot.className = "knn-chart";
    plot.setAttribute("role", "figure");
    // A change of theme starts no rerun, but it does change the inherited colour.
    plot.addEventListener("transitionend", (event) => event.target === plot && draw(plot));
    plot.addEventListener("pointercancel", () => (plot.ignoresClick = true)); // it was a swipe
    // Browsers follow a tap with a mouse click, and the two would pass for a double click.
    plot.addEventListener("touchend", (event) => {
      if (event.cancelable && event.target.matches(".nsewdrag")) event.preventDefault();
    });
    plot.resizes = new ResizeObserver(() => draw(plot));
    plot.resizes.observe(plot);
    // A click that closes a menu is not for the chart. The window hears of it before the menu does.
    plot.noteMenus = () => (plot.ignoresClick = Boolean(document.querySelector(MENUS)));
    addEventListener("pointerdown", plot.noteMenus, true);
  }
  plot.style.setProperty("--height", `${data.height}px`);
  plot.setAttribute("aria-label", data.description);
  plot.show = (input) => draw(Object.assign(plot, { input, send: setTriggerValue }));
  plot.latest = data;
  if (data.k && window.knnOnArrival) window.knnOnArrival(plot);
  else plot.show(data);
  return () => {
    plot.resizes.disconnect();
    removeEventListener("pointerdown", plot.noteMenus, true);
    window.Plotly?.purge(plot);
  };
}
