// Asking the user.
//
// A question ends the call, and the host makes it again from the start once it has the answer. Ask
// before changing anything.

import { objectSchema, withDefaults } from "./items.js";
import { toJson } from "./reply.js";

/**
 * @typedef {{ message: string, form: import("./items.js").Properties }} Question
 * @typedef {{ action: "accept" | "decline" | "cancel", value?: any }} Answer
 */

/**
 * The running call. Its questions wait here, so that a `catch` in the plugin can't lose them.
 * @type {{ context: any, questions?: { forms: string, state: string } }}
 */
export const CALL = { context: {} };

/**
 * Asks the user to fill in a form of strings, numbers, booleans and enums.
 * @param {string} key Tells this question from the call's others.
 * @param {string} message
 * @param {Question["form"]} [form]
 */
export function ask(key, message, form = {}) {
  return askAll({ [key]: { message, form } })[key];
}

/**
 * Asks several questions in one round.
 * @param {Record<string, Question>} questions
 * @param {string} [state] Comes back from `state()` in the next round.
 * @returns {Record<string, Answer>}
 */
export function askAll(questions, state = "") {
  const given = CALL.context.answers ?? {};
  const entries = Object.entries(questions);
  const forms = entries
    .filter(([key]) => !Object.hasOwn(given, key))
    .map(([key, { message, form }]) => [key, { message, requestedSchema: objectSchema(form) }]);
  if (forms.length > 0) {
    CALL.questions ??= { forms: toJson(Object.fromEntries(forms)), state };
    throw new Error("The call stops here until the user has answered.");
  }
  const answers = entries.map(([key, { form }]) => {
    const { action, content } = given[key];
    return [key, { action, value: action === "accept" ? withDefaults(content, form) : undefined }];
  });
  return Object.fromEntries(answers);
}

/** @returns {string | undefined} The state that the last round of `askAll` left. */
export const state = () => CALL.context.state;

/** Whether the client can put a question to the user. Asking one that can't fails the call. */
export const canAsk = () => CALL.context.canAsk === true;
