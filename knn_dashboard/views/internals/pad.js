// A square to draw in. It reports every stroke so far, each time that the pen is lifted.

const SIDE = 200; // canvas units; the style sheet sets the size on the screen
const LEAST_STEP = 3; // shorter movements add points without changing the picture

function paint(pad) {
  const pen = pad.getContext("2d");
  pen.clearRect(0, 0, SIDE, SIDE);
  Object.assign(pen, { lineWidth: 16, lineCap: "round", lineJoin: "round" });
  pen.strokeStyle = getComputedStyle(pad).getPropertyValue("--st-primary-color");
  for (const stroke of pad.strokes) {
    pen.beginPath();
    pen.moveTo(...stroke[0]);
    for (const point of stroke) pen.lineTo(...point);
    pen.stroke();
  }
}

function placeOf(pad, event) {
  const box = pad.getBoundingClientRect();
  const [x, y] = [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height];
  return [Math.round(x * SIDE), Math.round(y * SIDE)];
}

function newPad(parent) {
  const pad = parent.appendChild(document.createElement("canvas"));
  Object.assign(pad, { className: "knn-pad", width: SIDE, height: SIDE, strokes: [] });
  pad.setAttribute("role", "img");
  pad.onpointerdown = (event) => {
    pad.setPointerCapture(event.pointerId);
    pad.strokes.push([placeOf(pad, event)]);
    paint(pad);
  };
  pad.onpointermove = (event) => {
    if (!pad.hasPointerCapture(event.pointerId)) return;
    const [stroke, [x, y]] = [pad.strokes.at(-1), placeOf(pad, event)];
    if (Math.hypot(x - stroke.at(-1)[0], y - stroke.at(-1)[1]) < LEAST_STEP) return;
    stroke.push([x, y]);
    paint(pad);
  };
  pad.onlostpointercapture = () => pad.send("click", { strokes: structuredClone(pad.strokes) });
  return pad;
}

export default function ({ parentElement, data, setTriggerValue }) {
  const pad = parentElement.querySelector(".knn-pad") ?? newPad(parentElement);
  pad.send = setTriggerValue;
  pad.setAttribute("aria-label", data.description);
}
