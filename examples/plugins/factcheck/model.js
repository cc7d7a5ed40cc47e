// Getting JSON of a given shape from an OpenAI-compatible endpoint. The host adds the key.

import { Endpoint, excerpt, setting } from "./endpoint.js";

/** @typedef {Record<string, any>} Schema */

const CHECK_KEY = "it refused the request. Check the key under `headers` in toolcrib's config.";

/**
 * An object's schema, as OpenAI's strict mode wants it.
 * @param {Record<string, Schema>} properties
 */
export function record(properties) {
  const required = Object.keys(properties);
  return { type: "object", properties, required, additionalProperties: false };
}

/**
 * @param {string} instructions
 * @param {object} data Sent as JSON in a message of its own, so it can't pass for instructions.
 * @param {Record<string, Schema>} properties
 */
export async function askModel(instructions, data, properties) {
  const advice = { 401: CHECK_KEY, 403: CHECK_KEY };
  const endpoint = new Endpoint("The model", "OPENAI_BASE_URL", "/chat/completions", advice);
  const schema = record(properties);
  const completion = await endpoint.json("", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({
      model: setting("OPENAI_MODEL"),
      messages: [
        { role: "system", content: instructions },
        { role: "user", content: JSON.stringify(data) },
      ],
      response_format: { type: "json_schema", json_schema: { name: "answer", strict: true, schema } },
    }),
  });

  const { message, finish_reason: reason } = completion?.choices?.[0] ?? {};
  if (!message) throw endpoint.failure(`didn't answer with a completion: ${excerpt(completion)}`);
  if (message.refusal) throw endpoint.failure(`refused: ${excerpt(message.refusal)}`);
  if (["length", "content_filter"].includes(reason)) {
    throw endpoint.failure(`stopped early: its finish_reason is "${reason}".`);
  }
  const answer = parse(String(message.content));
  if (!fits(answer, schema)) {
    throw endpoint.failure(`didn't give the JSON that was asked for: ${excerpt(message.content)}`);
  }
  return answer;
}

/**
 * Where a server ignores `response_format`, a model may think aloud first, or add a code fence.
 * @param {string} content
 */
function parse(content) {
  const said = content.replace(/^\s*<think>.*?<\/think>/s, "");
  try {
    return JSON.parse(said.slice(said.indexOf("{"), said.lastIndexOf("}") + 1));
  } catch {
    return undefined;
  }
}

/**
 * @param {any} value
 * @param {Schema} schema
 * @returns {boolean}
 */
function fits(value, schema) {
  switch (schema.type) {
    case "object":
      return Object.entries(schema.properties).every(([name, inner]) => fits(value?.[name], inner));
    case "array":
      return Array.isArray(value) && value.every((item) => fits(item, schema.items));
    case "integer":
      return Number.isInteger(value);
    default:
      return typeof value === "string" && (schema.enum?.includes(value) ?? true);
  }
}
