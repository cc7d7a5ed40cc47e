// How the bundler finds the SDK and the plugin. It runs in the project's folder.

import { resolve } from "node:path";
import { URL, fileURLToPath } from "node:url";

export default {
  external: [/^toolcrib:plugin\//],
  resolve: {
    alias: {
      toolcrib: fileURLToPath(new URL("toolcrib.js", import.meta.url)),
      "toolcrib-project": resolve("plugin.js"),
    },
  },
};
