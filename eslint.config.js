import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["**/.toolcrib/", "**/target/", "**/.venv/"] },
  js.configs.recommended,
  // Plugins run on an engine with a worker's globals, and the rest on Node.
  { languageOptions: { globals: { ...globals.worker, ...globals.node } } },
];
