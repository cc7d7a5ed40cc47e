// Uses every part of the JavaScript SDK. kit.py offers the same, so one test drives both.

import { Content, Reply, ask, env, gpus, needs, progress, prompt, resource, tool } from "toolcrib";

needs({ env: ["REGION"] });

const output = { total: { type: "number" } };

tool({
  name: "total",
  title: "Sum",
  description: "Adds numbers.",
  readOnly: true,
  input: {
    terms: { type: "array", items: { type: "number" }, description: "What to add" },
    start: { type: "number", default: 0.5 },
  },
  output,
  run: ({ terms, start }) => ({ total: terms.reduce((sum, term) => sum + term, start) }),
});

tool({
  name: "media",
  output,
  run() {
    const content = [
      "look",
      Content.image(Uint8Array.of(0, 255), "image/png"),
      Content.audio(Uint8Array.of(1), "audio/wav"),
      Content.resource("kit://a", "text/plain", "é"),
      Content.link("kit://b", "b"),
    ];
    return new Reply(content, { total: 1 });
  },
});

tool({ name: "echo", input: { text: { type: "string" } }, run: ({ text }) => text });
tool({ name: "double", input: { number: { type: "integer" } }, run: ({ number }) => number * 2 });
tool({ name: "not_a_number", output, run: () => ({ total: NaN }) });
tool({ name: "dice", run: () => Math.random() });
tool({ name: "count", run: () => progress(1, 2, "half") });
tool({ name: "machines", run: () => gpus().machines.length });
tool({ name: "withheld", requires: "write", run() {} });

tool({
  name: "region",
  run() {
    if (!env("REGION")) throw new Error("No region.");
    return env("REGION");
  },
});

tool({
  name: "order",
  run() {
    const form = { size: { enum: ["small", "large"] }, count: { type: "integer", default: 1 } };
    try {
      const { action, value } = ask("order", "Which size?", form);
      return value ? `${value.count} ${value.size}` : action;
    } catch {
      return "swallowed";
    }
  },
});

tool({
  name: "fetch",
  input: { url: { type: "string" }, body: { type: "string", optional: true } },
  async run({ url, body }) {
    const method = body ? "POST" : "GET";
    const response = await fetch(url, { method, body, headers: { "X-Kit": "yes" } });
    return `${response.status} ${await response.text()}`;
  },
});

resource({
  name: "note",
  uri: "kit://notes/{name}",
  mimeType: "text/plain",
  complete: { name: (typed) => [`${typed}b`] },
  run: ({ name }) => `note ${name}`,
});

resource({ name: "logo", uri: "kit://logo", mimeType: "image/png", run: () => Uint8Array.of(0, 255) });

prompt({
  name: "teach",
  input: { topic: { type: "string" } },
  complete: { topic: async (typed) => [`${typed}1`, `${typed}2`] },
  run: ({ topic }) => [`Teach me ${topic}.`, Content.text("Gladly.").saidByAssistant()],
});
