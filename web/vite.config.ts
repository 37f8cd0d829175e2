import tailwind from "@tailwindcss/vite";
import { defineConfig } from "vitest/config";

export default defineConfig({
  plugins: [tailwind()],
  build: {
    // The content security policy refuses data: URLs.
    assetsInlineLimit: 0,
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
  test: { include: ["src/**/*.test.ts"] },
});
