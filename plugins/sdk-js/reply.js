// What a tool, resource or prompt may return.

/** One part of a reply, as an MCP content block. In a prompt, one message. */
export class Content {
  /** @param {Record<string, unknown>} block */
  constructor(block) {
    this.block = block;
  }

  /** @param {string} text */
  static text(text) {
    return new Content({ type: "text", text });
  }

  /**
   * @param {Uint8Array} bytes
   * @param {string} mimeType
   */
  static image(bytes, mimeType) {
    return new Content({ type: "image", data: base64(bytes), mimeType });
  }

  /**
   * @param {Uint8Array} bytes
   * @param {string} mimeType
   */
  static audio(bytes, mimeType) {
    return new Content({ type: "audio", data: base64(bytes), mimeType });
  }

  /**
   * A resource, embedded whole.
   * @param {string} uri
   * @param {string} mimeType
   * @param {string | Uint8Array} data
   */
  static resource(uri, mimeType, data) {
    const body = typeof data === "string" ? { text: data } : { blob: base64(data) };
    return new Content({ type: "resource", resource: { uri, mimeType, ...body } });
  }

  /**
   * A resource that the client can read if it wants to.
   * @param {string} uri
   * @param {string} name
   */
  static link(uri, name) {
    return new Content({ type: "resource_link", uri, name });
  }

  /** Makes a prompt's message the assistant's rather than the user's. */
  saidByAssistant() {
    return new Content({ ...this.block, role: "assistant" });
  }
}

/** Content, and the same result as structured data. */
export class Reply {
  /**
   * @param {(string | Content)[]} content
   * @param {object} [structured]
   */
  constructor(content, structured) {
    this.content = content;
    this.structured = structured;
  }
}

/**
 * The reply for what a function of this kind returned.
 * @param {unknown} result
 * @param {import("./items.js").Kind} kind
 */
export function replyFor(result, kind) {
  if (result instanceof Reply) return result;
  if (result === undefined) return new Reply([]);
  if (result instanceof Content) return new Reply([result]);
  if (typeof result !== "object" || result === null) return new Reply([String(result)]);
  if (result instanceof Uint8Array && kind === "resource") {
    return new Reply([new Content({ blob: base64(result) })]);
  }
  if (Array.isArray(result) && (kind === "prompt" || result.some((it) => it instanceof Content))) {
    return new Reply(result);
  }
  const isRecord = !Array.isArray(result) && !("toJSON" in result);
  return kind === "tool" && isRecord ? new Reply([], result) : new Reply([toJson(result)]);
}

/**
 * Like JSON.stringify, but refuses what that would silently turn into `null` or `{}`.
 * @param {unknown} whole
 */
export function toJson(whole) {
  return JSON.stringify(whole, (key, value) => {
    const isLossy = [Map, Set, Promise].some((type) => value instanceof type);
    if (isLossy || (typeof value === "number" && !Number.isFinite(value))) {
      throw new TypeError(`${key || "the result"} is ${value}, which can't be written as JSON`);
    }
    return typeof value === "string" ? value.toWellFormed() : value;
  });
}

/** @param {Uint8Array} bytes */
function base64(bytes) {
  // Spreading more at once could overflow the stack.
  const step = 8192;
  const view = new Uint8Array(bytes);
  let binary = "";
  for (let start = 0; start < view.length; start += step) {
    binary += String.fromCharCode(...view.subarray(start, start + step));
  }
  return btoa(binary);
}
