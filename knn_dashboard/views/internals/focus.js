// Gives the keyboard to a text box as it appears. Streamlit has no setting for that.

export default function ({ parentElement, data }) {
  if (parentElement.hasFocused) return;
  parentElement.hasFocused = true;
  let framesLeft = 120; // the box's code is loaded on first use
  const focus = () => {
    const box = document.querySelector(`.st-key-${data.key} textarea`);
    box?.focus();
    if (document.activeElement !== box && --framesLeft) requestAnimationFrame(focus);
  };
  focus();
}
