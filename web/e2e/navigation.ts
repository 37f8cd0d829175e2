// Finds outcomes, and comes back to pages. TestWebKeepsOutcomesAndPlaces in e2e/navigation_test.go prepares the machine and runs this.
import assert from "node:assert/strict";
import type { Locator } from "playwright-core";
import { requireEnv } from "./browser";
import { button, card, field, link, openPage, row } from "./fixture";
import { visit } from "./visit";

const goal = "ship the export";
const member = "alice: design the format";

/** Waits until a row of a list, named by its place, is so many pixels above the list's top. */
async function scrolledTo(list: Locator, place: string, offset: number) {
  await list.page().waitForFunction(
    ([box, place, offset]) => {
      const item = box.querySelector(`[aria-posinset="${place}"]`);
      return item && Math.abs(box.getBoundingClientRect().top - item.getBoundingClientRect().top - offset) <= 1;
    },
    [await list.elementHandle(), place, offset] as const,
  );
}

await visit(async ({ page, inspect, failing }) => {
  // A team that has ended waits on Now, and a reply to it outlasts a look from elsewhere.
  const outcome = card(page, `Unread: ${goal}`);
  await outcome.getByText("Shipped.").waitFor();
  await button(outcome, "Reply").click();
  await field(outcome, "Your reply").fill("Half a th");
  await page.evaluate(() => fetch("/api/v1/waiting/read", { method: "POST" }));
  await page.getByText("Nothing needs you.").waitFor();
  assert.equal(await field(outcome, "Your reply").inputValue(), "Half a th");
  await inspect("kept-reply");
  await field(outcome, "Your reply").fill("");

  // Its top run shows its board, and its folds are in its address.
  await link(outcome, goal).click();
  await page.getByRole("navigation", { name: "Breadcrumb" }).getByRole("link", { name: /^Run \w+$/ }).click();
  const fold = button(page, `Sub-tasks of ${goal}`);
  await row(page, member).waitFor();
  await page.getByRole("group", { name: "Board" }).getByText("design the format").waitFor();
  await inspect("team-top");
  await fold.click();
  await page.goto(page.url());
  await fold.and(page.locator("[aria-expanded=false]")).waitFor();

  // Its part of the audit log has its descendants' entries.
  await page.setViewportSize({ width: 1440, height: 400 });
  const toAudit = link(page, "Audit log");
  await toAudit.evaluate((element) => element.scrollIntoView());
  const left = await page.evaluate(() => scrollY);
  assert.ok(left > 0);
  await toAudit.click();
  await link(page, member).first().waitFor();
  assert.equal(await link(page, "be refused").count(), 0);
  await page.goBack();
  await page.waitForFunction((top) => scrollY === top, left);
  await page.reload();
  await page.waitForFunction((top) => scrollY === top, left);
  await page.goForward();
  await inspect("audit-of-run");
  await field(page, "Action").selectOption("trust");
  await page.getByText("No entries match").waitFor();

  // A list is where it was left, also if its later pages have to be fetched again.
  await link(page, "Runs").click();
  const runs = page.getByRole("group", { name: "Runs", exact: true });
  await runs.evaluate((box) => box.scrollTo(0, box.scrollHeight));
  await runs.locator('[aria-posinset="60"]').evaluate((item) => item.closest("[role=group]")?.scrollTo(0, item.offsetTop + 20));
  await scrolledTo(runs, "60", 20);
  await link(page, "Audit log").click();
  await page.getByText("No entries match").waitFor();
  await link(page, "Runs").click();
  await scrolledTo(runs, "60", 20);
  await openPage(page, "Now");
  await page.goBack();
  await scrolledTo(runs, "60", 20);
  await page.reload();
  await scrolledTo(runs, "60", 20);

  // An error keeps its case.
  await failing(/404/, async () => {
    await page.goto("/observability/audit?run=zz");
    await page.waitForFunction(() => {
      const error = document.querySelector("[role=alert]");
      return error?.textContent.startsWith('no run is named "zz"') && getComputedStyle(error, "::first-letter").textTransform === "none";
    });
    await openPage(page, "Now");
  });

  // A follow-up waits in view, and an open step stays open.
  await page.goto(`/runs/${requireEnv("SLOW")}`);
  await page.getByRole("list", { name: "Queued follow-ups" }).getByText("and the tests").waitFor();
  const prompt = page.locator("[data-step=prompt]");
  await prompt.getByRole("button", { expanded: false }).click();
  await page.reload();
  await prompt.getByRole("button", { expanded: true }).waitFor();
  await inspect("queued");
});
