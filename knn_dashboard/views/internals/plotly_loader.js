// Loads plotly.js once, from this server. Charts wait for the "knn-plotly" event.

export default function ({ data }) {
  if (document.getElementById("knn-plotly")) return;
  const script = document.createElement("script");
  script.id = "knn-plotly";
  script.src = location.pathname.replace(/\/?$/, "/") + data.path;
  script.onload = () => dispatchEvent(new Event("knn-plotly"));
  script.onerror = () => script.remove();
  document.head.append(script);
}
