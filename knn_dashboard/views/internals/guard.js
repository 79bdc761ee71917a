// Makes the browser ask before a reload or a close would lose unsaved work.

export default function ({ data }) {
  window.onbeforeunload = data.unsaved ? (event) => event.preventDefault() : null;
}
