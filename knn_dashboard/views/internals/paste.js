// Streamlit's grid cuts a pasted table to its own width, and takes column names for a row.
// So a whole table is taken away from the grid, and sent to the server as text.

function firstCells(text) {
  const [line, ...rest] = text.trimEnd().split(/\r?\n/);
  if (line.includes("\t")) return line.split("\t");
  const cells = line.split(/[,;]/); // one comma is as likely to be a decimal mark
  return rest.length && cells.length > 2 ? cells : [line];
}

function isWholeTable(text, { columns, isEmpty }) {
  const cells = firstCells(text).map((cell) => cell.trim().toLowerCase());
  if (cells.length < 2) return false;
  const names = columns.map((name) => name.toLowerCase());
  const named = cells.filter((cell) => Number.isNaN(Number(cell)) && names.includes(cell));
  return isEmpty || cells.length > names.length || new Set(named).size >= 2;
}

function onPaste(event) {
  const text = event.clipboardData.getData("text/plain");
  for (const [key, grid] of window.knnGrids) {
    if (document.activeElement?.closest(`.st-key-${key} canvas`) && isWholeTable(text, grid)) {
      event.stopImmediatePropagation();
      grid.send("pasted", text);
    }
  }
}

// The first listener to be added is the first to hear. So the page starts one as early as it can,
// and a grid that was drawn even earlier is drawn again. Each grid then says what it holds.
export default function ({ data, setTriggerValue }) {
  if (!window.knnGrids) {
    window.knnGrids = new Map();
    window.knnEarlyGrids = new WeakSet(document.querySelectorAll(".stDataFrame"));
    addEventListener("paste", onPaste, true);
  }
  if (!data?.grid) return;
  window.knnGrids.set(data.grid, { ...data, send: setTriggerValue });
  const grid = document.querySelector(`.st-key-${data.grid} .stDataFrame`);
  if (window.knnEarlyGrids.delete(grid)) setTriggerValue("early", true);
}
