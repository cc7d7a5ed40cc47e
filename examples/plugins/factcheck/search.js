// Searching with SearXNG.

import { Endpoint, excerpt } from "./endpoint.js";

/** @typedef {{ url: string, title: string, snippet: string, published?: string }} Source */

const RESULTS_PER_QUERY = 5;
const ADVICE = {
  401: "it wants credentials. Add them to `headers` in toolcrib's config.",
  403: "it may not allow JSON. Add `json` to `search.formats` in its settings.yml.",
};

/**
 * The best results of each query, each page once.
 * @param {string[]} wanted
 * @param {string} otherwise What to search for if none of those has any words.
 */
export async function searchAll(wanted, otherwise) {
  const searxng = new Endpoint("SearXNG", "SEARXNG_URL", "/search", ADVICE);
  const queries = [...new Set(wanted.map(plain).filter(Boolean))];
  if (queries.length === 0) queries.push(plain(otherwise));
  const answers = await Promise.all(queries.map((query) => search(searxng, query)));

  const sources = new Map(answers.flatMap((it) => it.sources).map((it) => [it.url, it]));
  const failed = [...new Set(answers.flatMap((it) => it.failed))].join(", ");
  // SearXNG answers 200 even when all of its engines fail.
  if (failed && sources.size === 0) {
    throw searxng.failure(`found nothing, and these engines failed: ${failed}`);
  }
  const notes = failed ? [`Some of SearXNG's engines failed: ${failed}`] : [];
  return { queries, sources: [...sources.values()], notes };
}

/**
 * To SearXNG, a word that starts with `!`, `:` or `<` sets an engine, redirect, language or timeout.
 * @param {string} query
 */
function plain(query) {
  // eslint-disable-next-line no-control-regex -- SearXNG splits words at these too.
  return excerpt(query.replace(/(^|[\s\x1c-\x1f\x85])[!:<]+/g, " "));
}

/**
 * @param {Endpoint} searxng
 * @param {string} q
 * @returns {Promise<{ sources: Source[], failed: string[] }>}
 */
async function search(searxng, q) {
  const answer = await searxng.json(`?${new URLSearchParams({ q, format: "json" })}`);
  /** @type {{ results: any[], unresponsive_engines?: unknown[] }} */
  const { results, unresponsive_engines: engines = [] } = answer ?? {};
  if (!Array.isArray(results) || !Array.isArray(engines)) {
    throw searxng.failure(`didn't answer with search results: ${excerpt(answer)}`);
  }
  const pages = results.filter((result) => /^https?:\/\/\S{1,2000}$/i.test(result?.url));
  const sources = pages.slice(0, RESULTS_PER_QUERY).map((result) => ({
    url: result.url,
    title: excerpt(result.title ?? "", 200),
    snippet: excerpt(result.content ?? "", 600),
    published: excerpt(result.publishedDate ?? "", 40) || undefined,
  }));
  return { sources, failed: engines.map((engine) => excerpt([engine].flat().join(": "), 100)) };
}
