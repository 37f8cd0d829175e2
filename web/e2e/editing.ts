import assert from "node:assert/strict";
import { button, card, editSettings, field, link, openAgent, openPage, openTab, readSettings, save, type Scenarios, waitForValue } from "./fixture";

export const editing: Scenarios = {
  async "an edit in an editor shows live, and a conflict loses nothing"({ page, inspect }) {
    await openAgent(page, "planner", "Identity");
    await inspect("identity");
    await field(page, "System prompt").fill("Plan twice.");
    await editSettings("Splits a goal", "Divides a goal");
    await waitForValue(field(page, "Purpose"), "Divides a goal into tasks, and weighs what comes back.");

    await editSettings("Plan first.", "Plan later.");
    await page.getByRole("alert").filter({ hasText: "Conflict" }).getByText("Plan later.").waitFor();
    assert.equal(await field(page, "System prompt").inputValue(), "Plan twice.");
    assert.ok(await button(page, "Save").isDisabled());
    await inspect("conflict");
    await button(page, "Keep mine").click();
    await save(page);
    assert.match(await readSettings(), /Divides a goal.*"Plan twice\."/s);
  },

  async "a save that has not heard of a change is refused"({ page, failing }) {
    await field(page, "When to use it").fill("For goals with several parts.");
    await page.route("**/api/v1/agents/planner*", (route) => editSettings("Plan twice.", "Plan thrice.").then(() => route.continue()), { times: 1 });
    await failing(/409/, async () => {
      await button(page, "Save").click();
      await page.getByRole("alert").filter({ hasText: "changed" }).waitFor();
    });
    await waitForValue(field(page, "System prompt"), "Plan thrice.");
    assert.doesNotMatch(await readSettings(), /several parts/);
    await save(page);
    assert.match(await readSettings(), /comes back\.\\nFor goals with several parts\..*"Plan thrice\."/s);
  },

  async "broken settings are named, and a half-filled form outlasts them"({ page, inspect, failing }) {
    await field(page, "Purpose").fill("Half a thought");
    const warning = page.getByRole("list", { name: "Warnings" }).filter({ hasText: "modle" });
    await failing(/400/, async () => {
      await editSettings('"model"', '"modle"');
      await warning.waitFor();
      await inspect("broken-settings");
      await editSettings('"modle"', '"model"');
      await warning.waitFor({ state: "detached" });
    });
    await openTab(page, "Team");
    await openTab(page, "Identity");
    assert.equal(await field(page, "Purpose").inputValue(), "Half a thought");
    await button(page, "Discard").click();
    await waitForValue(field(page, "Purpose"), "Divides a goal into tasks, and weighs what comes back.");
  },

  async "the Builder gives a built-in agent an override, by keyboard"({ page }) {
    await openAgent(page, "explorer", "Builder");
    await button(page, /^Model/).press("Enter");
    const panel = page.getByRole("dialog", { name: "Model" });
    await field(panel, "Model").fill("haiku");
    await button(panel, "Save").press("Enter");
    await panel.getByText("Saved", { exact: true }).waitFor();
    await page.keyboard.press("Escape");
    await button(page, /^Model.*haiku/).and(page.locator(":focus")).waitFor();
    assert.match(await readSettings(), /"explorer": \{\s*"model": "haiku"/);

    await button(page, /^Tools/).press("Enter");
    await page.getByRole("switch", { name: "Own worktree" }).press("Space");
    await save(page);
    assert.match(await readSettings(), /"model": "haiku",\s*"worktree": true/);

    await button(page, "Reset explorer").click();
    await button(page.getByRole("dialog"), "Reset").click();
    await button(page, /^Model.*default model/).waitFor();
    assert.doesNotMatch(await readSettings(), /explorer/);
  },

  async "an agent is created, renamed and deleted"({ page, inspect, failing }) {
    await openPage(page, "Agents");
    await field(page, "Project").selectOption({ label: "project" });
    await button(page, "New agent").click();
    await failing(/40[09]|422/, async () => {
      await field(page, "Name").fill("planner");
      await button(page, "Create").click();
      await field(page, "Name").and(page.locator("[aria-invalid=true]")).waitFor();
    });
    await inspect("create");
    await field(page, "Name").fill("scribe");
    await button(page, "Create").click();

    await openTab(page, "Identity");
    await field(page, "Name").fill("writer");
    await button(page, "Save").click();
    await page.waitForURL(/\/agents\/writer\/identity\?project=/);
    assert.match(await readSettings(), /"writer"/);

    await link(page.getByRole("navigation", { name: "Breadcrumb" }), "Agents").click();
    await button(card(page, "writer"), "Delete writer").click();
    await button(page.getByRole("dialog"), "Delete").click();
    await card(page, "writer").waitFor({ state: "detached" });
    assert.doesNotMatch(await readSettings(), /writer|scribe/);

    await page.goto("/agents/writer/team");
    await page.getByText("No agent has this name").waitFor();
    await inspect("missing");
  },
};
