// Edits rules, and allows the like of an ask. TestWebEditsRules in e2e/rules_test.go prepares the machine and runs this.
import assert from "node:assert/strict";
import { button, field, openPage, readSettings } from "./fixture";
import { visit } from "./visit";

await visit(async ({ page, inspect, failing }) => {
  // One answer does for both workers.
  const asks = page.getByRole("article", { name: /^permission: touch/ });
  await asks.nth(1).getByText("touch *").waitFor();
  await inspect("rules-like");
  await button(asks.first(), "Allow the like for this tree").click();
  await page.getByRole("article", { name: /^permission: rm/ }).nth(1).waitFor();

  await openPage(page, "Rules");
  const ruleOf = (match: string) => page.getByRole("listitem").filter({ has: page.getByText(match, { exact: true }) });
  await ruleOf("rm *").getByText("ignored: not trusted").waitFor();
  await button(page, "Add a rule").click();
  const form = page.getByRole("form", { name: "New rule" });
  await field(form, "Decision").selectOption("deny");
  await field(form, "Match").fill("rm a && rm b");
  await field(form, "Message").fill("<b>Keep</b> it.");
  await failing(/400/, async () => {
    await button(form, "Save").click();
    await form.getByText("Each part of a list or a pipe needs a rule of its own").waitFor();
  });
  await inspect("rules");

  await button(ruleOf("touch *"), "Remove").click();
  await button(page, "Confirm").click();
  await ruleOf("touch *").waitFor({ state: "detached" });

  await openPage(page, "Now");
  await openPage(page, "Rules");

  // The form has kept its message. This answers the two asks that are open.
  await field(form, "Match").fill("rm old*");
  await button(form, "Save").click();
  await ruleOf("rm old*").getByText("<b>Keep</b> it.").waitFor();

  await button(ruleOf("mkdir *"), "Change").click();
  await field(page, "Match").fill("mkdir -p *");
  await button(page, "Save").click();
  await ruleOf("mkdir -p *").waitFor();
  assert.ok(!(await readSettings()).includes('"mkdir *"'));

  await field(page, "Call").fill("go test > out");
  await button(page, "Try").click();
  await page.getByText("No rule decides it: it has a redirection.").waitFor();
  await field(page, "Call").fill("mkdir -p a && go test ./a");
  await button(page, "Try").click();
  await page.getByText("Allowed by:").waitFor();
  await inspect("rules-trial");

  await button(page, "Trust these files").click();
  await button(page, "Confirm").click();
  await ruleOf("rm *").getByText("ignored: not trusted").waitFor({ state: "detached" });
  await button(page, "Stop trusting").waitFor();
});
