// Times the optimiser's step on Chrome's WebGPU, and a token of the models in the folder BENCH_MODELS.
// Each result is a line: name, value, unit.

import { openAsBlob } from "node:fs";
import { load, openDawn } from "./dawn.js";

const WARM_UP_ROUNDS = 2;

/**
 * Reports the median time for one of `units`.
 * @param {{ row: string, rounds: number, units: number }} what
 * @param {(units: number) => Promise<void>} work
 */
async function measure({ row, rounds, units }, work) {
  const times = [];
  for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
    const start = performance.now();
    await work(units);
    times.push(performance.now() - start);
  }
  const median = times.slice(WARM_UP_ROUNDS).sort((a, b) => a - b)[rounds >> 1];
  console.log(`${row}/chrome\t${((1000 * median) / units).toFixed(4)}\tµs`);
}

const { info } = await openDawn();
console.log(`# Chrome's WebGPU on ${info.device} (${info.description})`);
const { Bench } = await load("browser_bench");
const bench = await Bench.open();
await measure({ row: "step, GPT-2 small", rounds: 31, units: 10 }, (count) => bench.steps(count));
for (const model of ["GPT-2 F32", "135M F16", "1B Q4_0"]) {
  await bench.load(await openAsBlob(`${process.env.BENCH_MODELS}/${model}.gguf`));
  const units = model.startsWith("GPT-2") ? 256 : 128;
  await measure({ row: model, rounds: 5, units }, (count) => bench.tokens(count));
}
process.exit();
