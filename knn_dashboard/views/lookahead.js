// Shows the panels for another k as soon as the slider moves, from scenes that lookahead.py sent.
// A panel has the server's `latest` data, a `show` method, and a `scene` while it is ahead.

const SLIDER = ".st-key-k";
const EVENTS = ["keydown", "pointerdown", "pointermove"];
let scenes = {};

function panels() {
  return [...document.querySelectorAll(".knn-chart, .knn-listing")].filter((panel) => panel.latest?.k);
}

function showSliderK(arrived) {
  const k = Number(document.querySelector(`${SLIDER} input`)?.value);
  for (const panel of panels()) {
    const { latest, scene: before } = panel;
    // With no scene for this k, the last one stays: the server's may be for a still earlier step.
    const stays = panel !== arrived || before?.k === k;
    panel.scene = latest.k === k ? undefined : (scenes[k]?.[latest.key] ?? (stays ? before : undefined));
    if (panel.scene !== before || (panel === arrived && !panel.scene)) panel.show(panel.scene ?? latest);
  }
  document.body.classList.toggle("knn-ahead", panels().some((panel) => panel.scene));
}

function onArrival(panel) {
  const { k, key } = panel.latest;
  const wasForeseen = JSON.stringify(scenes[k]?.[key]) === JSON.stringify(panel.latest);
  if (!wasForeseen) scenes = {}; // the table may have changed
  showSliderK(panel);
}

function onInput({ type, buttons, target }) {
  const isOnSlider = document.activeElement?.closest(SLIDER) || target.closest?.(SLIDER);
  if (isOnSlider && (type === "keydown" || buttons)) requestAnimationFrame(() => showSliderK());
}

export default function ({ data }) {
  scenes = JSON.parse(data.scenes);
  window.knnOnArrival = onArrival;
  for (const type of EVENTS) addEventListener(type, onInput, true);
  showSliderK();
  return () => {
    for (const type of EVENTS) removeEventListener(type, onInput, true);
    delete window.knnOnArrival;
    for (const panel of panels()) if (panel.scene) panel.show(panel.latest);
    for (const panel of panels()) delete panel.scene;
    document.body.classList.remove("knn-ahead");
  };
}
