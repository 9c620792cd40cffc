// Fetches a model's files as blobs, which the browser keeps outside the page's memory.

const HUB = "https://huggingface.co";
const INDEX = "model.safetensors.index.json";

/**
 * There is none if the server has no such file.
 * @param {URL} url
 * @param {(name: string, done: number, all: number) => void} onProgress
 * @returns {Promise<File | undefined>}
 */
async function fetchFile(url, onProgress) {
  const name = url.pathname.split("/").at(-1) ?? "";
  const response = await fetch(url).catch(() => {
    throw new Error(`cannot reach ${url}, or its server does not let this page read it`);
  });
  if (response.status === 404) return undefined;
  if (!response.ok) throw new Error(`${url} gave the status ${response.status}`);
  const all = Number(response.headers.get("content-length"));
  let done = 0;
  const counter = new TransformStream({
    transform(chunk, onward) {
      done += chunk.length;
      onProgress(name, done, all);
      onward.enqueue(chunk);
    },
  });
  return new File([await new Response(response.body?.pipeThrough(counter)).blob()], name);
}

/**
 * @param {string} model `OWNER/MODEL` or `OWNER/MODEL/FILE.gguf` on the hub, or an address.
 * @param {string[]} textFiles The files that it may have beside its weights.
 * @param {(name: string, done: number, all: number) => void} onProgress
 * @returns {Promise<File[]>}
 */
export async function download(model, textFiles, onProgress) {
  const [owner, name, ...path] = model.split("/");
  const isAddress = /^(https?:|\.{0,2}\/)/.test(model);
  const address = isAddress ? model : `${HUB}/${owner}/${name}/resolve/main/${path.join("/")}`;
  const url = new URL(address, location.href);
  const isGguf = url.pathname.endsWith(".gguf");
  if (!isGguf && !url.pathname.endsWith("/")) url.pathname += "/";

  /** @type {(file: string) => Promise<File | undefined>} */
  const find = (file) => fetchFile(new URL(file, url), onProgress);
  /** @type {(file: string) => Promise<File>} */
  const get = async (file) => {
    const found = await find(file);
    if (!found) throw new Error(`there is no file at ${new URL(file, url)}`);
    return found;
  };
  if (isGguf) return [await get("")];

  const files = [await get("config.json")];
  for (const other of textFiles.filter((file) => file !== "config.json")) {
    const found = await find(other);
    if (found) files.push(found);
  }
  const single = await find("model.safetensors");
  if (single) return [...files, single];
  const { weight_map } = JSON.parse(await (await get(INDEX)).text());
  for (const shard of new Set(Object.values(weight_map))) {
    files.push(await get(encodeURIComponent(shard)));
  }
  return files;
}
