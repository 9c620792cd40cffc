import { download } from "./download.js";
import { element, showError, showStatus } from "./page.js";
import init, { Gpu, textFiles } from "./pkg/chat.js";

/**
 * Firefox takes about 100 ms to hand over a token, so the GPU is given `ms` of work in advance. More
 * would only delay Stop and the next message.
 */
const AHEAD = { ms: 200, mostTokens: 32 };

const settings = element("settings", HTMLFieldSetElement);
const picked = element("files", HTMLInputElement);
const progress = element("progress", HTMLProgressElement);
const log = element("log", HTMLElement);
const message = element("message", HTMLInputElement);
const send = element("send", HTMLButtonElement);
const stop = element("stop", HTMLButtonElement);
const clear = element("clear", HTMLButtonElement);

/** @type {import("./pkg/chat.js").Chat | undefined} */
let chat;

/**
 * Keeps the controls from starting anything else meanwhile.
 * @param {() => Promise<void>} work
 */
async function busyWith(work) {
  settings.disabled = message.disabled = send.disabled = clear.disabled = true;
  await work().catch(showError);
  stop.disabled = true;
  settings.disabled = false;
  message.disabled = send.disabled = clear.disabled = !chat;
  message.focus();
}

/** @type {(what: string, done: number, all: number) => void} */
const showProgress = (what, done, all) => {
  progress.value = all > 0 ? Math.min(done / all, 1) : 0;
  showStatus(
    `${what}: ${(done / 1e6).toFixed(0)}${all > 0 ? ` of ${(all / 1e6).toFixed(0)}` : ""} MB.`,
  );
};

/**
 * @param {Gpu} gpu
 * @param {File[]} files
 */
async function load(gpu, files) {
  chat?.free();
  chat = undefined;
  log.replaceChildren();
  const weights = files.filter((file) => /\.(gguf|safetensors)$/.test(file.name));
  const all = weights.reduce((sum, file) => sum + file.size, 0);
  let done = 0;
  /** @param {number} bytes */
  const onRead = (bytes) => {
    done = Math.min(done + bytes, all);
    showProgress("Loading onto the GPU", done, all);
  };
  const format = element("format", HTMLSelectElement).value;
  const temperature = element("temperature", HTMLInputElement).valueAsNumber;
  chat = await gpu.load(files, format, temperature, onRead);
  progress.value = 1;
  showStatus("The model is ready.");
}

/** @type {(role: string, text: string) => HTMLElement} */
const addTurn = (role, text) => {
  const turn = Object.assign(document.createElement("p"), { className: role, textContent: text });
  log.append(turn);
  return turn;
};

async function reply() {
  if (!chat) return;
  chat.send(message.value);
  addTurn("user", message.value);
  const turn = addTurn("assistant", "");
  message.value = "";
  stop.disabled = false;
  showStatus("Reading your message…");

  let [tokens, start, rate] = [0, 0, 0];
  while (!stop.disabled) {
    const piece = await chat.next(Math.min(Math.ceil((AHEAD.ms * rate) / 1000), AHEAD.mostTokens));
    if (piece === undefined) break;
    turn.append(piece);
    log.scrollTop = log.scrollHeight;
    start ||= performance.now();
    rate = (1000 * tokens++) / (performance.now() - start || 1);
    showStatus(`Replying, at ${rate.toFixed(1)} tokens a second.`);
  }
  showStatus(`The reply had ${tokens} tokens, at ${rate.toFixed(1)} a second.`);
}

async function main() {
  await init();
  const gpu = await Gpu.open();

  element("choice", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    const model = element("model", HTMLInputElement).value.trim();
    /** @type {(name: string, done: number, all: number) => void} */
    const onProgress = (name, done, all) => showProgress(`Downloading ${name}`, done, all);
    busyWith(async () => load(gpu, await download(model, textFiles(), onProgress)));
  });
  picked.addEventListener("change", () => {
    const files = Array.from(picked.files ?? []);
    picked.value = "";
    if (files.length > 0) busyWith(() => load(gpu, files));
  });
  element("talk", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    busyWith(reply);
  });
  stop.addEventListener("click", () => {
    stop.disabled = true;
  });
  clear.addEventListener("click", () => {
    chat?.clear();
    log.replaceChildren();
  });
  settings.disabled = false;
  showStatus("Choose a model.");
}

main().catch(showError);
