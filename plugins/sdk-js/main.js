// The component's entry point: the WIT exports, for whatever plugin.js declares.

import "./abort.js";
import "toolcrib-project";

import { CALL } from "./asking.js";
import { ITEMS, NEEDS, list, withDefaults } from "./items.js";
import { Content, Reply, replyFor, toJson } from "./reply.js";

/**
 * @typedef {{ name: string, arguments: string, context: string }} Request
 * @typedef {import("./items.js").Kind} Kind
 * @typedef {import("./items.js").Definition} Definition
 */

export const tools = {
  listTools: () => toJson({ tools: list("tool"), needs: NEEDS }),
  callTool: use("tool"),
};
export const resources = {
  listResources: () => toJson(list("resource")),
  readResource: use("resource"),
};
export const prompts = { listPrompts: () => toJson(list("prompt")), getPrompt: use("prompt") };
export const completions = {
  complete: answer(async ({ name }) => {
    const { kind, argument, value } = CALL.context;
    const suggestions = await find(kind, name).complete?.[argument]?.(value);
    return new Reply(suggestions?.map(String) ?? []);
  }),
};

/**
 * @param {Kind} kind
 * @param {string} name
 */
function find(kind, name) {
  return /** @type {Definition} */ (ITEMS[kind].get(name));
}

/** @param {Kind} kind */
function use(kind) {
  return answer(async (request) => {
    const { run, inputSchema } = find(kind, request.name);
    const input = withDefaults(parseExactly(request.arguments), inputSchema?.properties);
    return replyFor(await run(input), kind);
  });
}

/** @param {(request: Request) => Promise<Reply>} run */
function answer(run) {
  return async (/** @type {Request} */ request) => {
    CALL.context = JSON.parse(request.context);
    let failure;
    try {
      const { content, structured } = await run(request);
      const reply = { content: content.map(lower), structured: structured && toJson(structured) };
      if (!CALL.questions) return reply;
    } catch (error) {
      failure = error;
    }
    // A thrown Error would trap, whereas any other value is the WIT result's `err`.
    throw CALL.questions
      ? { tag: "input-required", val: CALL.questions }
      : { tag: "error", val: describe(failure).toWellFormed() };
  };
}

/** @param {unknown} part */
function lower(part) {
  if (part instanceof Content) return { tag: "block", val: toJson(part.block) };
  return { tag: "text", val: typeof part === "string" ? part.toWellFormed() : toJson(part) };
}

/** @param {any} error Those of the bindings come from another realm, and fail `instanceof`. */
function describe(error) {
  if (!error?.message) return error?.constructor === Object ? toJson(error) : String(error);
  if (!error.name || error.name === "Error") return String(error.message);
  console.error(`${error}\n${error.stack}`);
  return String(error);
}

/**
 * Refuses an integer that a JavaScript number would round.
 * @param {string} json
 */
function parseExactly(json) {
  const tokens = /\d{16}/.test(json) ? json.replace(/\\./g, "").match(/"[^"]*"|[-+.\de]+/g) : [];
  const rounded = tokens?.find((it) => /^-?\d+$/.test(it) && BigInt(it) !== BigInt(Number(it)));
  if (rounded) {
    throw new Error(`${rounded} would lose digits in JavaScript. Send it as a string if you can.`);
  }
  return JSON.parse(json);
}
