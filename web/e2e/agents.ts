// Edits, runs, renames and deletes agents. TestWebEditsAgents in e2e/agents_test.go prepares the machine and runs this.
import assert from "node:assert/strict";
import { button, card, field, link, openAgent, openTab, readSettings, save, waitForValue } from "./fixture";
import { visit } from "./visit";

const odd = "r&d/ü: a+b #1? @x, 5%2F";

await visit(async ({ page, inspect }) => {
  // Inherited values are cleared.
  await openAgent(page, "team/review", "Identity");
  await field(page, "System prompt").fill("");
  await save(page);
  await openTab(page, "Builder");
  await button(page, /^Model/).click();
  await field(page, "Harness").selectOption("");
  await save(page);
  await page.reload();
  await button(page, /^Model.*any harness/).waitFor();
  assert.match(await readSettings(), /"team\/review":\{"prompt":null,"harness":null\}/);

  // A bad number is named from another form, and one that a switch hides does not count.
  await openAgent(page, odd, "Team");
  await page.getByRole("switch", { name: "Recursion" }).click();
  await field(page, "Most workers at once").fill("many");
  await page.getByRole("switch", { name: "Recursion" }).click();
  await openTab(page, "Builder");
  await button(page, /^r&d/).click();
  await field(page, "Tokens per run").fill("20.000");
  await button(page, /^Tools/).click();
  await page.getByRole("switch", { name: "Edit files" }).click();
  await button(page, "Save").click();
  const problem = page.getByRole("alert").filter({ hasText: "20.000" });
  await problem.waitFor();
  await inspect("agent-invalid-elsewhere");
  await link(problem, "Tokens per run").click();
  await field(page, "Tokens per run").fill("200 000");
  await button(page, /^Model/).click();
  await field(page, "Kind").selectOption("subagent");
  await save(page);
  await page.getByRole("note").filter({ hasText: "runs on its own" }).waitFor();
  await button(page, /^r&d/).click();
  await waitForValue(field(page, "Tokens per run"), "200000");

  await field(page, "Task").fill("take notes");
  await button(page, "Start run").click();
  await page.getByText("Noted.").first().waitFor();
  await openTab(page, "Runs");
  await link(page, "take notes").first().waitFor();

  const references = page.getByRole("region", { name: "References" }).filter({ hasText: "workflows.survey" });
  await openAgent(page, "scout", "Identity");
  await field(page, "Name").fill("spy");
  await references.waitFor();
  await button(page, "Save").click();
  await button(page, "Delete spy").click();
  await references.waitFor();
  await inspect("agent-delete");
  await button(page.getByRole("dialog"), "Delete").click();
  await card(page, "coder").waitFor();
  await page.getByRole("list", { name: "Warnings" }).getByText('unknown agent "spy"').waitFor();
});
