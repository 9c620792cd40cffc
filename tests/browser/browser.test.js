// Runs in the headless browser that BROWSER names, on a software adapter. scripts/test-browser builds what it needs.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { after, before, test } from "node:test";
import { chromium, firefox } from "playwright-core";
import { CHECKS } from "./checks.js";

const ROOT = new URL("../../", import.meta.url);
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".wasm": "application/wasm",
};
const MODULE = "/tests/browser/pkg/browser.js";
const LEFT_OUT = "/tests/browser/pkg/left_out.js";
const SITE = "/examples/web/site/index.html";
const CHAT = "/examples/web/site/chat.html";
const TINY = "/tests/fixtures/tiny.gguf";
const LIMIT_MS = 240_000;

const LAUNCHERS = {
  chromium: () =>
    chromium.launch({
      executablePath: process.env.CHROMIUM,
      // Chromium's sandbox does not run as root.
      chromiumSandbox: process.getuid?.() !== 0 && !process.env.CI,
      args: [
        "--enable-unsafe-webgpu",
        "--use-webgpu-adapter=swiftshader",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      ],
    }),
  firefox: () =>
    firefox.launch({
      // This drives an ordinary Firefox, and not Playwright's own build.
      channel: "moz-firefox",
      executablePath: process.env.FIREFOX,
      firefoxUserPrefs: {
        "dom.webgpu.enabled": true,
        "gfx.webgpu.ignore-blocklist": true,
        "network.dns.disabled": true,
      },
    }),
};

const server = createServer(async (request, response) => {
  const { pathname } = new URL(request.url, "http://localhost");
  const body =
    pathname === "/blank.html"
      ? '<link rel="icon" href="data:,">'
      : await readFile(new URL(`.${pathname}`, ROOT)).catch(() => null);
  response
    .writeHead(body === null ? 404 : 200, {
      "content-type": TYPES[extname(pathname)] ?? "text/plain",
    })
    .end(body);
});
let browser;

before(async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  browser = await LAUNCHERS[process.env.BROWSER]();
});

after(async () => {
  await browser?.close();
  server.close();
});

/** A test on a page of its own, which fails as soon as the page logs an error or throws. */
function onPage(name, path, body, beforeLoad = () => {}, argument = undefined) {
  test(name, { timeout: LIMIT_MS }, async (t) => {
    const page = await browser.newPage({ viewport: { width: 1100, height: 660 } });
    t.after(() => page.close());
    page.setDefaultTimeout(LIMIT_MS);
    const fault = new Promise((_, reject) => {
      page.on("pageerror", reject);
      page.on(
        "console",
        (message) => message.type() === "error" && reject(new Error(message.text())),
      );
    });
    await page.addInitScript(beforeLoad, argument);
    await page.goto(`http://127.0.0.1:${server.address().port}${path}`);
    await Promise.race([fault, body(page)]);
  });
}

function call(page, name, ...args) {
  const run = async ([url, name, args]) => {
    const checks = await import(url);
    await checks.default();
    return checks[name](...args);
  };
  return page.evaluate(run, [MODULE, name, args]);
}

for (const name of CHECKS) {
  onPage(name.replaceAll("_", " "), "/blank.html", (page) => call(page, name));
}

onPage("a build without the checks refuses what is not proved", "/blank.html", async (page) => {
  const double = async ([url, threads]) => {
    const build = await import(url);
    await build.default();
    return Array.from(await build.double(threads));
  };
  assert.deepEqual(await page.evaluate(double, [LEFT_OUT, 3]), [2, 4, 6]);
  await assert.rejects(page.evaluate(double, [LEFT_OUT, 4]), /lacks the feature `sanitize`/);
  const sorted = async (url) => Array.from(await (await import(url)).sorted());
  assert.deepEqual(await page.evaluate(sorted, LEFT_OUT), [1, 2, 3]);
});

onPage("dropped buffers are destroyed", "/blank.html", async (page) => {
  await page.evaluate(() => {
    const { destroy } = GPUBuffer.prototype;
    globalThis.destroyed = [];
    GPUBuffer.prototype.destroy = function () {
      globalThis.destroyed.push(this.label);
      destroy.call(this);
    };
  });
  await call(page, "drop_three_buffers");
  assert.equal(
    await page.evaluate(() => globalThis.destroyed.filter((label) => label === "dropped").length),
    3,
  );
});

onPage(
  "the blocklist lasts across a reload, until the browser changes",
  "/blank.html",
  async (page) => {
    assert.equal(await call(page, "probe", true), "Passed");
    assert.equal(await page.evaluate(() => localStorage.length), 0);
    assert.match(await call(page, "probe", false), /Failed.*rigged/);
    await page.reload();
    await assert.rejects(call(page, "probe", true), /every adapter is on the blocklist/);
    await page.evaluate(() => Object.defineProperty(navigator, "userAgent", { value: "Newer/2" }));
    assert.equal(await call(page, "probe", true), "Passed");
  },
);

onPage("kernels and the probe run in a worker", "/blank.html", async (page) => {
  const inWorker = (url) => {
    const source = `
      import init, { adamw_and_accumulation, probe } from "${location.origin}${url}";
      init().then(adamw_and_accumulation).then(() => probe(true)).then(postMessage, (error) => postMessage(String(error)));`;
    const worker = new Worker(
      URL.createObjectURL(new Blob([source], { type: "text/javascript" })),
      { type: "module" },
    );
    return new Promise((resolve) => {
      worker.onmessage = worker.onerror = (event) => resolve(event.data ?? event.message);
    });
  };
  assert.equal(await page.evaluate(inWorker, MODULE), "Passed");
});

onPage("the shaders of the native-only examples compile", "/blank.html", async (page) => {
  const compile = async (code) => {
    const device = await (await navigator.gpu.requestAdapter()).requestDevice();
    return (await device.createShaderModule({ code }).getCompilationInfo()).messages.map(
      (it) => it.message,
    );
  };
  assert.deepEqual(
    await page.evaluate(compile, await readFile(new URL("examples/migrate.wgsl", ROOT), "utf8")),
    [],
  );
});

const untilStep = (page, step) =>
  page.waitForFunction((step) => Number(document.getElementById("step").textContent) >= step, step);
const button = (page, name) => page.getByRole("button", { name, exact: true });

async function stop(page) {
  await button(page, "Stop").click();
  await page.getByText("Stopped.").waitFor();
}

onPage("a visitor trains, stops and goes on", SITE, async (page) => {
  await button(page, "Start").click();
  await untilStep(page, Number(process.env.SCREENSHOT_STEPS ?? 12));
  // Timers and input are served between steps, not only when the training ends.
  await page.evaluate(() => new Promise((resolve) => setTimeout(resolve)));
  await stop(page);
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT });

  const steps = Number(await page.textContent("#step"));
  assert.ok(Number(await page.textContent("#loss")) < 4.5);
  assert.ok(Number(await page.textContent("#rate")) > 0);
  assert.ok((await page.getAttribute("#curve", "points")).split(" ").length >= 12);
  assert.match(await page.textContent("#sample"), /^A canal ./s);

  await button(page, "Start").click();
  await untilStep(page, steps + 1);
  // The browser would finish the steps in flight during the next test.
  await stop(page);
  assert.ok(Number(await page.textContent("#loss")) < 4.5);
});

/**
 * Gives the page a clock of its own. On it, the GPU works `workMs` for each readback, the browser takes
 * `handOverMs` to deliver one, and nothing else takes any time.
 */
function ownClock({ workMs, handOverMs }) {
  // Firefox also runs this on the blank page that it starts with.
  if (!navigator.gpu) return;
  const { mapAsync } = GPUBuffer.prototype;
  let [now, busyUntil, awaited] = [0, 0, 0];
  performance.now = () => now;
  GPUComputePassEncoder.prototype.dispatchWorkgroups = () => {};
  globalThis.mostAwaited = 0;
  GPUBuffer.prototype.mapAsync = async function (...args) {
    busyUntil = Math.max(busyUntil, now) + workMs;
    const due = busyUntil + handOverMs;
    globalThis.mostAwaited = Math.max(globalThis.mostAwaited, ++awaited);
    await mapAsync.apply(this, args).finally(() => awaited--);
    now = Math.max(now, due);
  };
}

/** Trains for a few more steps, and gives the most readbacks ever in flight. A step has one or two. */
async function mostInFlight(page) {
  const steps = Number(await page.textContent("#step"));
  await button(page, "Start").click();
  await untilStep(page, steps + 8);
  await stop(page);
  return page.evaluate(() => globalThis.mostAwaited);
}

onPage(
  "the page keeps more steps in flight where readback is slow",
  SITE,
  async (page) => assert.ok((await mostInFlight(page)) > 8),
  ownClock,
  { workMs: 10, handOverMs: 100 },
);

onPage(
  "the page keeps few steps in flight on a slow GPU, also when it goes on after a stop",
  SITE,
  async (page) => {
    assert.ok((await mostInFlight(page)) <= 8);
    assert.ok((await mostInFlight(page)) <= 8);
  },
  ownClock,
  { workMs: 1000, handOverMs: 0 },
);

onPage("a short text is explained, and a picked one is shown as text", SITE, async (page) => {
  await page.getByText("Ready, on").waitFor();
  await page.getByLabel("Text", { exact: true }).fill("too short");
  await button(page, "Start").click();
  await page.getByText("The text has 9 tokens").waitFor();

  const markup = "<b>x</b><img src=missing>".repeat(10);
  await page.setInputFiles("#file", {
    name: "markup.txt",
    mimeType: "text/plain",
    buffer: Buffer.from(markup),
  });
  await page.waitForFunction((markup) => document.getElementById("text").value === markup, markup);
  await button(page, "Start").click();
  await untilStep(page, 1);
  await stop(page);
  assert.match(await page.textContent("#sample"), /^<b>x<\/b>/);
  assert.equal(await page.locator("b, img").count(), 0);
});

onPage(
  "a browser without WebGPU is told so",
  SITE,
  async (page) => {
    await page.getByText("WebGPU is not supported here").waitFor();
    assert.ok(await button(page, "Start").isDisabled());
  },
  () => delete Navigator.prototype.gpu,
);

const { question, reply } = JSON.parse(
  await readFile(new URL("tests/fixtures/language.json", ROOT)),
).gguf;

/** Sends a message, and gives the reply. */
async function ask(page, message) {
  await page.getByLabel("Your message").fill(message);
  await button(page, "Send").click();
  await page.getByText("The reply had").waitFor();
  return page.locator("#log .assistant").last().textContent();
}

onPage(
  "a visitor loads a model by its address, and gets PyTorch's reply bit by bit",
  CHAT,
  async (page) => {
    await page.getByLabel("A name on the hub").fill(TINY);
    // In Firefox, `fill` adds to the number that is there.
    await page.getByLabel("Temperature").evaluate((input) => input.stepDown(100));
    await page.evaluate(() => {
      globalThis.shares = new Set();
      const bar = document.getElementById("progress");
      new MutationObserver(() => globalThis.shares.add(bar.value)).observe(bar, {
        attributes: true,
      });
    });
    await button(page, "Load").click();
    await page.getByText("The model is ready.").waitFor();
    assert.ok(await page.evaluate(() => globalThis.shares.size > 3 && globalThis.shares.has(1)));

    assert.equal(await ask(page, question), reply);
    assert.ok(
      await page.evaluate(() => document.querySelector("#log .assistant").childNodes.length > 10),
    );
    // The same question gets the same reply from a cache that has been cut back.
    await button(page, "Clear").click();
    assert.equal(await ask(page, question), reply);

    await page.getByLabel("Your message").fill("x".repeat(1024));
    await button(page, "Send").click();
    await page.getByText("and there is room for 1024").waitFor();
  },
);

onPage(
  "a picked model that is cut short is explained, and a whole one then loads",
  CHAT,
  async (page) => {
    const whole = await readFile(new URL(`.${TINY}`, ROOT));
    const pick = (name, buffer) =>
      page.setInputFiles("#files", { name, mimeType: "application/octet-stream", buffer });
    await page.getByText("Choose a model.").waitFor();
    await pick("tiny.gguf", whole.subarray(0, 100_000));
    await page.getByText("it has 100000 bytes").waitFor();
    assert.ok(await button(page, "Send").isDisabled());
    await pick("notes.txt", whole);
    await page.getByText("None of those is a .gguf").waitFor();
    await pick("tiny.gguf", whole);
    await page.getByText("The model is ready.").waitFor();
  },
);
