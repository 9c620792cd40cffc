// Chrome's WebGPU under Node, where it reaches a GPU that has no display.

import { readFile } from "node:fs/promises";
import { create, globals } from "webgpu";

/**
 * Makes this look enough like a page for wgpu. It keeps the process from ending by itself.
 * @param {string[]} options Dawn's, such as `backend=null`.
 * @returns {Promise<GPUAdapter>} The one that a page would get.
 */
export async function openDawn(options = process.env.DAWN?.split(" ") ?? []) {
  const gpu = create(options);
  Object.assign(globalThis, globals, { Window: Object });
  // wgpu calls this, which Node's binding lacks.
  GPUSupportedFeatures.prototype.values = GPUSupportedFeatures.prototype[Symbol.iterator];
  Object.defineProperty(globalThis, "navigator", { value: { gpu, userAgent: "Dawn" } });
  const adapter = await gpu.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) throw new Error("Dawn finds no GPU; name SwiftShader in VK_DRIVER_FILES");
  return adapter;
}

/** @param {string} name That of a module in `pkg`. */
export async function load(name) {
  const module = await import(`./pkg/${name}.js`);
  const bytes = await readFile(new URL(`pkg/${name}_bg.wasm`, import.meta.url));
  await module.default({ module_or_path: bytes });
  return module;
}
