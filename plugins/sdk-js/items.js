// Declaring tools, resources, prompts and needs.

/**
 * A JSON Schema for each property. One is required unless it has a `default` or `optional: true`.
 * @typedef {Record<string, Record<string, unknown>>} Properties
 *
 * @typedef {"read" | "write" | "gpu"} Grant
 * @typedef {Record<string, (typed: string) => string[] | Promise<string[]>>} Completers
 *
 * @typedef {object} Common
 * @property {string} name
 * @property {string} [title]
 * @property {string} [description]
 * @property {Properties} [input]
 * @property {Record<string, any>} [inputSchema] A whole JSON Schema, in place of `input`.
 * @property {Grant | Grant[]} [requires] Keeps it unlisted until the operator grants these.
 * @property {(input: any) => unknown} run May be async.
 *
 * @typedef {object} ToolOnly
 * @property {Properties} [output]
 * @property {Record<string, any>} [outputSchema] A whole JSON Schema, in place of `output`.
 * @property {boolean} [readOnly]
 * @property {boolean} [destructive]
 * @property {boolean} [idempotent]
 *
 * @typedef {Common & ToolOnly} Tool
 * @typedef {Common & { complete?: Completers }} Prompt
 * @typedef {Prompt & { uri: string, mimeType?: string }} Resource
 * @typedef {Tool & Partial<Resource>} Definition
 * @typedef {"tool" | "resource" | "prompt"} Kind
 * @typedef {{ read?: boolean, write?: boolean, gpu?: boolean, env?: string[], http?: string[] }} Needs
 */

const COMMON = ["name", "title", "description", "input", "inputSchema", "requires", "run"];
const OPTIONS = {
  tool: [...COMMON, "output", "outputSchema", "readOnly", "destructive", "idempotent"],
  resource: [...COMMON, "complete", "uri", "mimeType"],
  prompt: [...COMMON, "complete"],
  needs: ["read", "write", "gpu", "env", "http"],
};

/** @type {Record<Kind, Map<string, Definition>>} */
export const ITEMS = { tool: new Map(), resource: new Map(), prompt: new Map() };
/** @type {Needs} */
export const NEEDS = {};

/** @param {Tool} definition */
export const tool = (definition) => add("tool", definition);

/** @param {Resource} definition The `{variables}` of its `uri` are its input. */
export const resource = (definition) => add("resource", definition);

/** @param {Prompt} definition Its `run` returns one message, or an array of them. */
export const prompt = (definition) => add("prompt", definition);

/** @param {Needs} wanted Tells the operator what to grant. It grants nothing. */
export function needs(wanted) {
  checkOptions("needs", wanted);
  Object.assign(NEEDS, wanted);
}

/**
 * @param {Kind} kind
 * @param {Definition} definition
 */
function add(kind, definition) {
  if (typeof definition?.name !== "string" || typeof definition.run !== "function") {
    throw new TypeError(`${kind}() takes an object with a \`name\` and a \`run\` function`);
  }
  checkOptions(kind, definition);
  const { name, input, inputSchema, output, outputSchema } = definition;
  if (ITEMS[kind].has(name)) throw new TypeError(`there is already a ${kind} named ${name}`);
  ITEMS[kind].set(name, {
    ...definition,
    // A resource's variables need no schema.
    inputSchema: inputSchema ?? (kind === "resource" && !input ? {} : objectSchema(input ?? {})),
    outputSchema: outputSchema ?? (output && objectSchema(output)),
  });
}

/**
 * @param {keyof OPTIONS} kind
 * @param {object} given
 */
function checkOptions(kind, given) {
  const unknown = Object.keys(given).find((key) => !OPTIONS[kind].includes(key));
  if (unknown) {
    throw new TypeError(`${kind}() has no option ${unknown}. It has: ${OPTIONS[kind].join(", ")}`);
  }
}

/** @param {Properties} properties */
export function objectSchema(properties) {
  const entries = Object.entries(properties);
  const plain = entries.map(([name, schema]) => {
    if (typeof schema !== "object") throw new TypeError(`${name} must be a JSON Schema`);
    return [name, { ...schema, optional: undefined }];
  });
  const required = entries.filter(([, schema]) => !schema.optional && !("default" in schema));
  return {
    type: "object",
    properties: Object.fromEntries(plain),
    required: required.map(([name]) => name),
  };
}

/**
 * `values`, with the defaults of the properties that it lacks.
 * @param {Record<string, unknown>} values
 * @param {Record<string, Record<string, unknown>>} [properties]
 */
export function withDefaults(values, properties = {}) {
  const defaults = Object.entries(properties).filter(([, schema]) => schema.default !== undefined);
  return { ...Object.fromEntries(defaults.map(([name, one]) => [name, one.default])), ...values };
}

/** @param {Kind} kind */
export function list(kind) {
  return [...ITEMS[kind].values()].map((item) => ({
    name: item.name,
    title: item.title,
    description: item.description,
    inputSchema: item.inputSchema,
    outputSchema: item.outputSchema,
    annotations: {
      readOnlyHint: item.readOnly,
      destructiveHint: item.destructive,
      idempotentHint: item.idempotent,
    },
    requires: [item.requires ?? []].flat(),
    uri: item.uri,
    mimeType: item.mimeType,
  }));
}
