// Requests to a JSON endpoint, whose every failure is an error that names it.

import { env } from "toolcrib";

const DEFAULT_SECONDS = 60;

/** @param {string} name */
export function setting(name) {
  const value = env(name);
  if (!value) throw new Error(`${name} isn't set.`);
  return value;
}

export class Endpoint {
  /**
   * @param {string} name
   * @param {string} variable Holds the base URL.
   * @param {string} path
   * @param {Record<number, string>} advice For these statuses, said in place of the response's body.
   */
  constructor(name, variable, path, advice) {
    const base = setting(variable);
    if (!/^https?:\/\/[^/?#@]+(\/[^?#]*)?$/i.test(base)) {
      throw new Error(`${variable} must be an http or https URL, with no user or query.`);
    }
    this.name = name;
    this.url = base.replace(/\/+$/, "") + path;
    this.advice = advice;
  }

  /** @param {string} what */
  failure(what) {
    return new Error(`${this.name} at ${this.url} ${what}`);
  }

  /**
   * @param {string} query Empty, or from its `?` on.
   * @param {RequestInit} [options]
   */
  async json(query, options) {
    const seconds = Number(env("REQUEST_SECONDS") ?? DEFAULT_SECONDS);
    if (!(seconds > 0)) throw new Error("REQUEST_SECONDS must be a positive number.");
    const signal = AbortSignal.timeout(seconds * 1000);
    let response, body;
    try {
      response = await fetch(this.url + query, { ...options, signal });
      // A refusal may quote the key, so its body stays unread.
      body = this.advice[response.status] ?? (await response.text());
    } catch (error) {
      throw this.failure(signal.aborted ? `didn't answer in ${seconds} s.` : `failed: ${error}`);
    }
    if (!response.ok) throw this.failure(`answered ${response.status}: ${excerpt(body)}`);
    try {
      return JSON.parse(body);
    } catch {
      throw this.failure(`didn't answer in JSON: ${excerpt(body)}`);
    }
  }
}

/**
 * @param {unknown} value
 * @param {number} [length]
 */
export function excerpt(value, length = 300) {
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
  const line = text.replace(/\s+/g, " ").trim();
  return line.length > length ? `${line.slice(0, length)}…` : line;
}
