import type { Rule } from "../../api/types";

export type Tool = Rule["tool"];

/** What a rule's pattern, and a call to try, look like for each kind of tool. */
export const tools: Record<Tool, { pattern: string; hint: string; call: string }> = {
  shell: { pattern: "go test *", hint: "One command. A * alone stands for any further words.", call: "go test ./... | tail" },
  edit: { pattern: "src/**", hint: "A path from the top of the checkout, or from / or ~/.", call: "src/main.go" },
  read: { pattern: "~/go/pkg/**", hint: "A path from the top of the checkout, or from / or ~/.", call: "~/.ssh/config" },
  other: { pattern: "mcp__github__get_*", hint: "The harness's own name for the tool.", call: "WebFetch" },
};
