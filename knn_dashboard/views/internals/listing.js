// A read-only table. Cells are set with textContent, so users' text can never be markup.

function element(parent, tag, className = "", text = "") {
  return Object.assign(parent.appendChild(document.createElement(tag)), {
    className,
    textContent: text,
  });
}

function fill(td, cell) {
  if (typeof cell === "string") {
    td.textContent = cell;
    return;
  }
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

function draw(frame, data, send) {
  frame.style.maxHeight = `${data.height}px`;
  const table = document.createElement("table");
  const align = (column) => (data.numeric[column] ? "number" : "");
  const head = element(element(table, "thead"), "tr");
  data.columns.forEach((name, column) => element(head, "th", align(column), name));
  const body = element(table, "tbody");
  for (const row of data.rows) {
    const tr = element(body, "tr", row.look);
    row.cells.forEach((cell, column) => {
      const td = element(tr, "td", row.cells.length > 1 ? align(column) : "");
      if (row.cells.length === 1) td.colSpan = data.columns.length;
      fill(td, cell);
    });
    if (row.pick !== null) {
      tr.tabIndex = 0;
      tr.onclick = () => send("click", { value: row.pick });
      tr.onkeydown = (event) => event.key === "Enter" && tr.click();
    }
  }
  frame.replaceChildren(table);
}

export default function ({ parentElement, data, setTriggerValue }) {
  const frame = parentElement.querySelector(".knn-listing") ?? element(parentElement, "div", "knn-listing");
  frame.show = (shown) => draw(frame, shown, setTriggerValue);
  frame.latest = data;
  if (data.k && window.knnOnArrival) window.knnOnArrival(frame);
  else frame.show(data);
}
