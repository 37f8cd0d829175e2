// Checks periods, paging, filters and the timeline. TestWebFigures in e2e/web_figures_test.go writes the history and runs this.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import type { Page } from "playwright-core";
import { newPage, requireEnv, signInURL } from "./browser";
import { button, field, link, row } from "./fixture";
import { visit } from "./visit";

const periods = { today: "--since today", yesterday: "--until yesterday", "7 days": "--since 7d", "30 days": "--since 30d", "90 days": "--since 90d", "": "usage --by" };

/** Runs the command that Overview shows, and waits for the page to have its total. */
async function agreedSpend(page: Page, flag: string, zone: string): Promise<string> {
  const command = await page.locator("code", { hasText: flag }).innerText();
  const total = () => /^total .* (\S+) *$/m.exec(execSync(command, { env: { ...process.env, TZ: zone }, encoding: "utf8" }))[1];
  const spend = page.getByRole("group", { name: "Spend", exact: true }).locator("span");
  const [before, shown] = [total(), await spend.innerText()];
  assert.ok(shown === before || shown === total(), `in ${zone}, the page has ${shown} and "${command}" ${before}`); // a day may have ended
  return shown;
}

await visit(async ({ page, inspect }) => {
  for (const zone of requireEnv("ZONES").split(" ")) {
    const local = await newPage(page.context().browser(), { timezoneId: zone });
    await local.goto(signInURL.href);
    await local.goto("/observability?by=session");
    const spends = new Set<string>();
    for (const [period, flag] of Object.entries(periods)) {
      await field(local, "Time").selectOption(period);
      spends.add(await agreedSpend(local, flag, zone));
    }
    assert.ok(spends.size >= 5, [...spends].join(" "));
    await field(local, "Time").selectOption("7 days");
    await local.getByText(/^\d{4}-.* to now$/).waitFor();
    await field(local, "Time").selectOption("dates");
    await agreedSpend(local, "--until 2", zone);
    await local.context().close();
  }

  await page.goto("/observability?period=7+days&by=colour");
  await page.getByRole("alert").getByText("by = “colour”").waitFor();
  const chart = page.getByRole("group", { name: /^Spend by harness/ });
  await chart.getByText("?").hover();
  await chart.getByRole("status").getByText("unpriced").first().waitFor();
  await inspect("figures-overview");
  await button(page, "Clear by").click();
  await page.getByRole("alert").waitFor({ state: "detached" });

  // The period goes along to the timeline, where a session that began before it is marked, and its rest is not counted.
  await link(page, "Timeline").click();
  const late = page.locator("[data-run]", { hasText: "come back to it much later" });
  await late.filter({ hasText: /2\.4s.*lifetime/ }).waitFor();
  assert.equal(await page.getByText("lifetime").count(), 1);
  assert.deepEqual(await late.locator("[data-span]").evaluateAll((spans) => spans.map((span) => span.dataset.span)), ["work", "rest", "work"]);
  await button(page, "duration").click();
  await page.locator("[data-run]").first().and(late).waitFor();
  await inspect("figures-timeline");
  await page.keyboard.press("+");
  await late.locator("[data-span]").nth(2).waitFor({ state: "detached" });

  await link(page, "Runs").click();
  await field(page, "Status").selectOption("cancelled");
  const others = button(page, "Show 1 other sub-task");
  await others.waitFor();
  assert.equal(await row(page, "Scout ahead").count(), 0);
  await others.click();
  await row(page, "Scout ahead").waitFor();
  await field(page, "Time").selectOption("dates");
  await inspect("figures-runs");
  await field(page, "Project").selectOption({ label: "play/shop (gone)" });
  await page.getByText("No runs match").waitFor();
  await button(page, "Clear the filters").click();

  await field(page, "Harness").selectOption("claude");
  await page.waitForFunction(() => {
    document.querySelector("[aria-label=Runs]")?.scrollTo(0, 1e6);
    return document.body.innerText.includes("Chore 39");
  });
  await field(page, "Title or id").fill("00000019");
  await page.locator("[aria-setsize='1']").getByText("Chore 0").waitFor();
});
