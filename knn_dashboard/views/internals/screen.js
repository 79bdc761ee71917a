// Tells the server when the window is as narrow as a phone's, where Streamlit hides the sidebar.

const NARROW = matchMedia("(max-width: 768px)");

export default function ({ data, setStateValue }) {
  document.documentElement.style.setProperty("--knn-sidebar-label", JSON.stringify(data.label));
  NARROW.onchange = () => NARROW.matches !== data.isNarrow && setStateValue("narrow", NARROW.matches);
  NARROW.onchange();
}
