import { reactRenderer } from "@taujs/react/renderer";
import { defineConfig } from "@taujs/server/config";

import { serviceData } from "./src/server/registry.ts";

const byName = (params: { name?: unknown }) => ({ name: String(params.name) });

export default defineConfig({
  apps: [
    {
      appId: "seed-swap",
      entryPoint: "",
      renderer: reactRenderer({ project: "./tsconfig.json" }),
      routes: [
        { path: "/", attr: { render: "ssr", data: serviceData("seeds", "list") } },
        { path: "/seed/:name", attr: { render: "ssr", data: serviceData("seeds", "get", byName) } },
        { path: "/label/:name", attr: { render: "ssr", data: serviceData("seeds", "get", byName) } },
      ],
    },
  ],
});
