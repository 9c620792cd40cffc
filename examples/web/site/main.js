import { element, show, showError, showStatus } from "./page.js";
import init, { defaultText, Gpu, Run } from "./pkg/page.js";

/** A sample grows by `step` bytes until it has `bytes` or has taken `ms`. */
const SAMPLE = { step: 4, bytes: 200, ms: 4000 };
/** Training gets this many times as long as the last sample took, before the next. */
const TRAINING_PER_SAMPLE = 5;
const FIRST_SAMPLE_MS = 3000;
/**
 * Firefox takes about 100 ms to hand over a result (Mozilla's bug 1870699), so the GPU is given `ms`
 * of work in advance. More would only delay Stop and the samples.
 */
const AHEAD = { ms: 300, mostSteps: 256 };
/** The rate forgets a step over about this long. */
const RATE_MS = 1000;
/** The plot's area in the SVG, and the loss at its top. */
const PLOT = { left: 24, width: 576, bottom: 230, height: 220, top: 6 };

const text = element("text", HTMLTextAreaElement);
const file = element("file", HTMLInputElement);
const start = element("start", HTMLButtonElement);
const stop = element("stop", HTMLButtonElement);

/**
 * The pace outlasts a stop. The steps in flight finish meanwhile, and by themselves would seem to take no time.
 * @type {{ text: string, run: Run, losses: number[], pace: { steps: number, ms: number } } | undefined}
 */
let current;

/** @param {number[]} losses */
function plot(losses) {
  const points = [];
  const stride = Math.ceil(losses.length / PLOT.width);
  for (let index = 0; index < losses.length; index += stride) {
    const x = PLOT.left + (PLOT.width * index) / Math.max(losses.length - 1, 20);
    const y = PLOT.bottom - PLOT.height * Math.min(losses[index] / PLOT.top, 1);
    if (Number.isFinite(y)) points.push(`${x.toFixed(1)},${y.toFixed(1)}`);
  }
  element("curve", SVGPolylineElement).setAttribute("points", points.join(" "));
}

/**
 * Trains until Stop is pressed. It goes on with the last model if the text is the same.
 * @param {Gpu} gpu
 */
async function train(gpu) {
  if (current?.text !== text.value) {
    const run = new Run(gpu, text.value);
    current?.run.free();
    current = { text: text.value, run, losses: [], pace: { steps: 0, ms: 0 } };
    show("sample", "");
  }
  const { run, losses, pace } = current;
  showStatus(`Training on ${gpu.name()}.`);
  let nextSample = performance.now() + FIRST_SAMPLE_MS;
  let before = performance.now();

  while (!stop.disabled) {
    const ahead = Math.min(Math.ceil((AHEAD.ms * pace.steps) / pace.ms) || 1, AHEAD.mostSteps);
    const point = await run.step(ahead);
    const now = performance.now();
    const kept = Math.exp((before - now) / RATE_MS);
    pace.steps = kept * pace.steps + 1;
    pace.ms = kept * pace.ms + now - before;
    before = now;
    losses.push(point.loss);
    show("step", String(point.step));
    show("loss", point.loss.toFixed(2));
    show("norm", point.norm.toFixed(2));
    show("rate", ((1000 * pace.steps) / pace.ms).toFixed(1));
    point.free();
    plot(losses);

    if (now > nextSample || stop.disabled) {
      for (let n = 0; n < SAMPLE.bytes && performance.now() < now + SAMPLE.ms; n += SAMPLE.step) {
        show("sample", await run.sample(SAMPLE.step));
      }
      before = performance.now();
      nextSample = before + TRAINING_PER_SAMPLE * (before - now);
    }
  }
  showStatus("Stopped. Start goes on from here, or begins anew if the text has changed.");
}

/** @param {boolean} running */
function setRunning(running) {
  start.disabled = text.readOnly = file.disabled = running;
  stop.disabled = !running;
}

async function main() {
  await init();
  text.value ||= defaultText();
  const gpu = await Gpu.open();

  start.addEventListener("click", async () => {
    setRunning(true);
    await train(gpu).catch(showError);
    setRunning(false);
  });
  stop.addEventListener("click", () => {
    stop.disabled = true;
    showStatus("Stopping…");
  });
  file.addEventListener("change", () => {
    const load = async () => {
      text.value = (await file.files?.[0]?.text()) ?? text.value;
    };
    load().catch(showError);
  });
  setRunning(false);
  showStatus(`Ready, on ${gpu.name()}.`);
}

main().catch(showError);
