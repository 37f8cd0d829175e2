import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { button, card, field, link, openPage, row, type Scenarios, trigger } from "./fixture";

const task = "Count the refunds";

const titleBecomes = (page: Page, title: string) => page.waitForFunction((wanted) => document.title === wanted, title);

const openStep = (page: Page, kind: string) => page.locator(`[data-step=${kind}]`).getByRole("button", { expanded: true });

export const daily: Scenarios = {
  async "a result is unread until its page is opened, and its call brings the quota"({ page, inspect }) {
    await openPage(page, "Now");
    const quota = page.getByRole("region", { name: "Quota" });
    await quota.getByText(/^Unknown for .*codex/).waitFor();
    await trigger("run-detached");
    const unread = card(page, `Unread: ${task}`);
    await unread.getByText("There are <b>nine</b>.").waitFor();
    await button(unread, "Reply").waitFor();
    await titleBecomes(page, "(1) Now · covey");
    await quota.getByRole("group", { name: "codex 5h" }).filter({ hasText: /85%.*Resets at \d\d:\d\d, in [12]h/ }).waitFor();
    await page.getByRole("list", { name: "Quota in brief" }).getByText("17%").waitFor();
    await link(page, "▲ codex 5h is at 85%").waitFor();
    await inspect("your-turn");

    await page.goto("/observability/runs");
    await row(page, task).getByRole("img", { name: "Unread" }).waitFor();
    assert.equal(await row(page, task).count(), 1);
    await link(page, task).click();
    await page.getByRole("region", { name: "Context" }).getByText("61k of 258k tokens").waitFor();
    await titleBecomes(page, `${task} · covey`);
  },

  async "the dearest turn opens its prompt"({ page, inspect }) {
    await field(page, "Follow up").fill("Yes, list them");
    await button(page, "Send").click();
    await page.getByRole("region", { name: "Result" }).getByText("Here they are.").waitFor();
    const turns = page.getByRole("region", { name: "Dearest turns" }).getByRole("link");
    await turns.first().filter({ hasText: task }).click();
    await openStep(page, "prompt").getByText(task).waitFor();
    await inspect("dearest-turns");
  },

  async "a search opens a subagent's reply at its step, and gives the command that resumes its session"({ page, inspect, failing }) {
    await page.keyboard.press("/");
    await field(page, "Search all sessions").and(page.locator(":focus")).fill('"are stale"');
    const hit = page.getByRole("list", { name: "Hits" }).getByRole("listitem").filter({ hasText: "Find stale entries" });
    await hit.locator("mark").getByText("stale").waitFor();
    await failing(/409/, async () => {
      await button(hit, "Pick it up").click(); // no tmux server is running
      await hit.getByText(/^cd .* && claude --resume /).waitFor();
    });
    await inspect("search");

    await field(page, "Harness").selectOption("codex");
    await page.getByText("Nothing matches").waitFor();
    assert.equal(new URL(page.url()).search, "?q=%22are+stale%22&harness=codex");
    await field(page, "Harness").selectOption("");
    await hit.getByRole("link").click();
    await openStep(page, "message").getByText("None are stale.").waitFor();
  },

  async "a session's spend includes its descendants, and leads to its run"({ page, inspect }) {
    await openPage(page, "Observability");
    await button(page, "session").click();
    const sums = page.getByRole("group", { name: "Sums by session" });
    const session = sums.getByRole("listitem").filter({ hasText: "Tidy the changelog" });
    const [cost] = /\$[\d.]+/.exec(await session.innerText());
    assert.equal(await sums.getByText("Find stale entries").count(), 0);
    await inspect("by-session");
    const report = await page.evaluate(() => fetch("/api/v1/usage?by=session&limit=1").then((response) => response.json()));
    assert.ok(report.rows.length === 1 && report.total.calls > report.rows[0].calls);
    await session.getByRole("link").click();
    await page.locator("main header").getByText(cost, { exact: true }).waitFor();
    await row(page, "Find stale entries").waitFor();
  },
};
