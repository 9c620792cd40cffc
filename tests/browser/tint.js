// Has Chrome's compiler read each WGSL file that is named.

import { readFile } from "node:fs/promises";
import { openDawn } from "./dawn.js";

const adapter = await openDawn(["backend=null"]);
const device = await adapter.requestDevice({ requiredFeatures: ["shader-f16", "subgroups"] });
device.pushErrorScope("validation");
let failures = 0;
for (const path of process.argv.slice(2)) {
  const module = device.createShaderModule({ code: await readFile(path, "utf8") });
  for (const { type, lineNum, message } of (await module.getCompilationInfo()).messages) {
    if (type !== "error") continue;
    console.error(`${path}:${lineNum}: ${message}`);
    failures++;
  }
}
process.exit(Math.min(failures, 1));
