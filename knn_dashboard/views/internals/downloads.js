// Streamlit makes a file on request, from the run that drew its button. While another run is on
// its way, a click would get the old answers, or an error. So a click first asks for a run of its
// own, which comes after all the others, and is made again when that run has drawn the buttons.

const TYPING_MS = 300; // Streamlit holds back what was typed for up to 200 ms
const waiting = new Set(); // the class names that the buttons' keys give them
let askForRun;
let asked;
let typingEnds = 0;
let isRepeat = false;

function onPointerDown() {
  if (document.activeElement?.matches("input, textarea")) typingEnds = Date.now() + TYPING_MS;
}

function onClick(event) {
  const place = event.target.closest?.(".stDownloadButton button")?.closest(".stElementContainer");
  if (!place || isRepeat) return;
  event.stopPropagation();
  place.toggleAttribute("data-knn-waiting", true);
  waiting.add([...place.classList].find((name) => name.startsWith("st-key-")));
  asked = undefined;
  setTimeout(askForRun, Math.max(typingEnds - Date.now(), 0));
}

function repeatClicks() {
  for (const name of waiting) {
    const button = document.querySelector(`.${name} button`);
    isRepeat = true;
    button?.click();
    isRepeat = false;
    if (button && name === "st-key-download_workspace") reportOnceSaved(button);
  }
  waiting.clear();
  for (const place of document.querySelectorAll("[data-knn-waiting]")) delete place.dataset.knnWaiting;
}

// The unload guard learns of a save from the next run. A button is disabled while its file is made.
function reportOnceSaved(button) {
  new MutationObserver((_, observer) => {
    if (button.disabled) return;
    observer.disconnect();
    if (!waiting.size) askForRun();
  }).observe(button, { attributeFilter: ["disabled"] });
}

export default function ({ data, setStateValue }) {
  askForRun = () => setStateValue("asked", (asked = Date.now()));
  if (asked && data.answered === asked) repeatClicks();
  addEventListener("pointerdown", onPointerDown, true);
  addEventListener("click", onClick, true);
  return () => {
    removeEventListener("pointerdown", onPointerDown, true);
    removeEventListener("click", onClick, true);
  };
}
