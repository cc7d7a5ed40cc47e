import { tool } from "toolcrib";

tool({
  name: "greet",
  description: "Greets someone by name.",
  input: { name: { type: "string" } },
  run({ name }) {
    if (!name) throw new Error("The name is empty.");
    return `Hello, ${name}!`;
  },
});
