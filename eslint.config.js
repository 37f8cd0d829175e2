import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["bin/", "web/", "**/dist/", "**/testdata/"]),
  js.configs.recommended,
  {
    files: ["**/*.{ts,tsx}"],
    extends: [typescript.configs.strictTypeChecked, typescript.configs.stylisticTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
  },
  {
    // Tests are outside tsconfig.json, so the rules that need types cannot run on them.
    files: ["**/*.test.{ts,tsx}"],
    extends: [typescript.configs.disableTypeChecked],
  },
);
