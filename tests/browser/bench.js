// Times the optimiser's step and a token on Chrome's WebGPU. Each result is a line: name, value, unit.

import { load, openDawn } from "./dawn.js";

const WARM_UP_ROUNDS = 2;

/**
 * Reports the median time for one of `units`.
 * @param {{ row: string, rounds: number, units: number }} what
 * @param {(units: number) => Promise<void>} work
 * @param {() => Promise<void>} prepare
 */
async function measure({ row, rounds, units }, work, prepare = async () => {}) {
  const times = [];
  for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
    await prepare();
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
await measure(
  { row: "a token", rounds: 5, units: 256 },
  (count) => bench.tokens(count),
  () => bench.restart(),
);
process.exit();
