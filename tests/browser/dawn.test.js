// The checks that need no page, on Chrome's WebGPU under Node.

import { after, test } from "node:test";
import { CHECKS } from "./checks.js";
import { load, openDawn } from "./dawn.js";

const { info } = await openDawn();
const checks = await load("browser");
console.log(`On ${info.device}, ${info.description}`);

for (const name of CHECKS) {
  test(name.replaceAll("_", " "), { timeout: 240_000 }, () => checks[name]());
}

after(() => setTimeout(() => process.exit(), 100));
