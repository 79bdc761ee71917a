// A read-only table. Cells are set with textContent, so users' text can never be markup.

function element(parent, tag, className = "", text = "") {
  return Object.assign(parent.appendChild(document.createElement(tag)), {
    className,
    textContent: text,
  });
}

function fillPassages(td, passages) {
  td.classList.add("prose");
  const text = element(td, "div");
  for (const [words, isShared] of passages) element(text, isShared ? "mark" : "span", "", words);
}

function fill(td, cell) {
  if (typeof cell === "string") {
    td.textContent = cell;
    return;
  }
  if (cell.passages) return fillPassages(td, cell.passages);
  if (cell.photo) return Object.assign(element(td, "img", "picture"), { src: cell.photo, alt: "" });
  if (cell.drawing) {
    const ink = element(element(td, "span", "picture"), "span");
    Object.assign(ink.style, { maskImage: `url("${cell.drawing}")`, color: cell.color ?? "" });
    return;
  }
  if (cell.differs) td.style.setProperty("--differs", cell.differs);
  if (cell.glyph) element(td, "span", "glyph", cell.glyph).style.color = cell.color;
  if (cell.bar) {
    const bar = element(td, "span", "bar");
    for (const [color, share] of cell.bar) {
      Object.assign(element(bar, "span").style, { background: color, flexGrow: share });
    }
  }
  element(td, "span", cell.badge ? `badge ${cell.badge}` : "", cell.text);
  if (cell.aside) element(td, "span", "aside", cell.aside);
  if (cell.hint) td.title = cell.hint;
}

function addRow(parent, cells, look, data) {
  const tr = element(parent, "tr", look);
  cells.forEach((cell, column) => {
    const td = element(tr, "td", cells.length > 1 && data.numeric[column] ? "number" : "");
    if (cells.length === 1) td.colSpan = data.columns.length;
    fill(td, cell);
  });
  return tr;
}

// The list is one stop for Tab. The arrow keys move within it, and Enter or Space picks a row.
function onKey(event) {
  const row = event.currentTarget;
  const next = {
    ArrowDown: row.nextElementSibling,
    ArrowUp: row.previousElementSibling,
    Home: row.parentElement.firstElementChild,
    End: row.parentElement.lastElementChild,
  }[event.key];
  if (next) {
    [row.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  } else if (event.key === "Enter" || event.key === " ") row.click();
  else return;
  event.preventDefault();
}

function scrollToRow(frame, row) {
  const top = row.offsetTop - frame.querySelector("thead").offsetHeight;
  const bottom = row.offsetTop + row.offsetHeight - frame.clientHeight;
  frame.scrollTop = Math.min(Math.max(frame.scrollTop, bottom), top);
}

function draw(frame, data, send) {
  frame.style.setProperty("--height", `${data.height}px`);
  const focused = frame.contains(document.activeElement) && document.activeElement.dataset.pick;
  const table = document.createElement("table");
  table.classList.toggle("sideways", data.sideways);
  table.style.setProperty("--columns", data.columns.length);
  const head = element(table, "thead");
  const names = element(head, "tr");
  data.columns.forEach((name, at) => {
    element(names, name ? "th" : "td", data.numeric[at] ? "number" : "", name);
  });
  if (data.pinned.length) addRow(head, data.pinned, "chosen", data);
  const body = element(table, "tbody");
  for (const { cells, look, pick } of data.rows) {
    const tr = addRow(body, cells, look, data);
    if (look === "chosen") tr.setAttribute("aria-current", "true");
    if (pick === null) continue;
    Object.assign(tr, { tabIndex: -1, onclick: () => send("click", { value: pick }) });
    tr.dataset.pick = pick;
    if (data.pickHint) tr.title = data.pickHint;
    tr.addEventListener("keydown", onKey);
  }
  frame.replaceChildren(table);

  const chosen = body.querySelector(".chosen[data-pick]");
  const again = focused && body.querySelector(`[data-pick="${focused}"]`);
  const stop = again || chosen || body.querySelector("[data-pick]");
  frame.tabIndex = stop ? -1 : 0; // with no row to stop at, the keyboard still has to scroll it
  if (stop) stop.tabIndex = 0;
  if (focused) stop?.focus({ preventScroll: true });
  const firstPick = data.rows[0]?.pick;
  if (frame.firstPick !== firstPick) frame.scrollTop = 0; // another page
  if (chosen && frame.chosenPick !== chosen.dataset.pick) scrollToRow(frame, chosen);
  Object.assign(frame, { firstPick, chosenPick: chosen?.dataset.pick });
}

export default function ({ parentElement, data, setTriggerValue }) {
  const frame = parentElement.querySelector(".knn-listing") ?? element(parentElement, "div", "knn-listing");
  frame.show = (shown) => draw(frame, shown, setTriggerValue);
  frame.latest = data;
  if (data.k && window.knnOnArrival) window.knnOnArrival(frame);
  else frame.show(data);
}
