// What both pages need.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no #${id}`);
  return found;
}

/** @type {(id: string, value: string) => void} */
export const show = (id, value) => {
  element(id, HTMLElement).textContent = value;
};

/** @type {(message: string, isError?: boolean) => void} */
export const showStatus = (message, isError = false) => {
  show("status", message);
  element("status", HTMLElement).classList.toggle("error", isError);
};

/** @type {(error: unknown) => void} */
export const showError = (error) => {
  const message = error instanceof Error ? error.message : String(error);
  showStatus(`${message.charAt(0).toUpperCase()}${message.slice(1)}.`, true);
};
