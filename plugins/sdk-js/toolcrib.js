// Write a toolcrib plugin as functions with schemas.
//
// Each call runs in a fresh copy of the engine as it was once plugin.js had been loaded, so nothing
// in memory outlives a call.

/// <reference path="./host.d.ts" />

import { query } from "toolcrib:plugin/gpu@0.1.0";
import { report } from "toolcrib:plugin/progress@0.1.0";
import { getEnvironment } from "wasi:cli/environment@0.2.0";

export { ask, askAll, canAsk, state } from "./asking.js";
export { needs, prompt, resource, tool } from "./items.js";
export { Content, Reply } from "./reply.js";

/**
 * Tells the client how far the call has come. `done` must rise from one report to the next.
 * @param {number} done
 * @param {number} [total]
 * @param {string} [message]
 */
export function progress(done, total, message) {
  report(done, total, message);
}

/**
 * A variable that the operator granted. Read it during a call, not while the module loads.
 * @param {string} name
 */
export function env(name) {
  return getEnvironment().find(([key]) => key === name)?.[1];
}

/**
 * The `report` of gpu.wit, with its names in camelCase. Needs the `gpu` grant.
 * @param {string} [machine]
 * @returns {{ machines: any[], problems: { machine: string, message: string }[] }}
 */
export function gpus(machine) {
  try {
    // 64-bit numbers arrive as BigInts, which JSON.stringify refuses.
    const plain = JSON.stringify(query(machine), (_, value) =>
      typeof value === "bigint" ? Number(value) : value,
    );
    return JSON.parse(plain);
  } catch (refusal) {
    throw new Error(/** @type {{ payload: string }} */ (refusal).payload, { cause: refusal });
  }
}
