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
  return isEmpty || cells.length > names.length || cells.every((cell) => names.includes(cell));
}

export default function ({ parentElement: holder, data, setTriggerValue }) {
  Object.assign(holder, { data, send: setTriggerValue });
  holder.onPaste ??= (event) => {
    const text = event.clipboardData.getData("text/plain");
    const isInGrid = document.activeElement?.closest(`.st-key-${holder.data.grid} canvas`);
    if (!isInGrid || !isWholeTable(text, holder.data)) return;
    event.stopImmediatePropagation();
    holder.send("pasted", holder.data.isEmpty ? text : "");
  };
  addEventListener("paste", holder.onPaste, true);
  return () => removeEventListener("paste", holder.onPaste, true);
}
