// Makes `fetch` heed its `signal`. The engine ignores it on a request that has a body, so a POST with
// a timeout would wait until the host stopped the whole call.

const engineFetch = globalThis.fetch;
const READERS = /** @type {const} */ (["arrayBuffer", "blob", "formData", "json", "text"]);

/** @type {typeof fetch} */
globalThis.fetch = async (resource, options) => {
  const signal = options?.signal ?? (resource instanceof Request ? resource.signal : undefined);
  if (!signal) return engineFetch(resource, options);
  const response = await unlessAborted(signal, () => engineFetch(resource, options));
  for (const name of READERS) {
    const read = response[name];
    response[name] = () => unlessAborted(signal, () => read.call(response));
  }
  return response;
};

/**
 * @param {AbortSignal} signal
 * @param {() => Promise<any>} start
 */
function unlessAborted(signal, start) {
  return new Promise((resolve, reject) => {
    if (signal.aborted) throw signal.reason;
    signal.addEventListener("abort", () => reject(signal.reason));
    start().then(resolve, reject);
  });
}
