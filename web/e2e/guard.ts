// Sets the guard, and answers its hold. TestTheGuardsScreens in e2e/runaway_test.go prepares the machine and runs this.
import assert from "node:assert/strict";
import { button, field, openPage, readSettings, save, waitForValue } from "./fixture";
import { visit } from "./visit";

await visit(async ({ page, inspect }) => {
  const hold = page.getByRole("article", { name: /^guard: token limit/ });
  const alert = page.getByRole("article", { name: /^Alert: / });
  await hold.waitFor();
  await alert.getByText(/tokens within a minute/).waitFor();
  await page.getByText(/4 subagents$/).first().waitFor();
  await inspect("guard-now");

  await openPage(page, "Guard");
  await waitForValue(field(page, "Tokens").and(page.locator("input")), "2000000");
  await field(page, "Subagents in all").fill("many");
  await button(page, "Save").click();
  await page.getByText("Give a whole number above zero").waitFor();
  await field(page, "Subagents in all").fill("1k");
  await save(page);
  assert.match(await readSettings(), /"max_subagents": 1000\b/);
  await page.getByText(/^Held until you answer/).waitFor();
  await inspect("guard-settings");
  await field(page, "Levels of subagents").fill("2");
  await page.getByText("Saved", { exact: true }).waitFor({ state: "detached" });

  await page.getByRole("article").getByRole("link").click();
  const guard = page.getByRole("region", { name: "Guard", exact: true });
  await button(guard, "Set limits").click();
  await field(guard, "Dollars").fill("$300");
  await inspect("guard-session");
  await button(guard, "Save").click();
  await guard.getByText("/ $300.00").waitFor();
  await guard.getByText(/^Held until you answer/).waitFor();
  await hold.waitFor();
  await button(hold, "Stop").click();
  await hold.waitFor({ state: "detached" });

  await openPage(page, "Guard");
  await waitForValue(field(page, "Levels of subagents"), "2");
  await button(page, "Turn off").click();
  await button(page, "Confirm").click();
  await waitForValue(field(page, "Tokens").and(page.locator("input")), "");
});
