// Shows the panels for another k as soon as the slider moves, from scenes that lookahead.py sent.
// A panel has the server's `latest` data, a `show` method, and a `scene` while it is ahead.

const SLIDER = ".st-key-k";
const EVENTS = ["keydown", "keyup", "pointerdown", "pointermove", "pointerup"];
const SETTLING_FRAMES = 10; // React moves the slider a little after the event
let scenes = {};
let framesLeft = 0;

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
    const shown = panel.scene ?? latest;
    if (panel.scene !== before || (panel === arrived && !panel.scene)) panel.show(shown);
    panel.parentElement.classList.toggle("knn-behind", Boolean(k) && shown.k !== k);
  }
  document.body.classList.toggle("knn-ahead", panels().some((panel) => panel.scene));
}

function followSlider() {
  const step = () => {
    if (!framesLeft) return;
    showSliderK();
    if (--framesLeft) requestAnimationFrame(step);
  };
  if (!framesLeft) requestAnimationFrame(step);
  framesLeft = SETTLING_FRAMES;
}

function onArrival(panel) {
  const { k, key } = panel.latest;
  const wasForeseen = JSON.stringify(scenes[k]?.[key]) === JSON.stringify(panel.latest);
  if (!wasForeseen) scenes = {}; // the table may have changed
  showSliderK(panel);
  followSlider();
}

function onInput({ type, buttons, target }) {
  const isOnSlider = document.activeElement?.closest(SLIDER) || target.closest?.(SLIDER);
  if (isOnSlider && (type !== "pointermove" || buttons)) followSlider();
}

export default function ({ data }) {
  scenes = JSON.parse(data.scenes);
  window.knnOnArrival = onArrival;
  for (const type of EVENTS) addEventListener(type, onInput, true);
  followSlider();
  return () => {
    for (const type of EVENTS) removeEventListener(type, onInput, true);
    delete window.knnOnArrival;
    [scenes, framesLeft] = [{}, 0];
    for (const panel of panels()) {
      if (panel.scene) panel.show(panel.latest);
      delete panel.scene;
      panel.parentElement.classList.remove("knn-behind");
    }
    document.body.classList.remove("knn-ahead");
  };
}
