import assert from "node:assert/strict";
import { button, card, field, link, openAgent, openPage, readSettings, row, save, type Scenarios, status, trigger } from "./fixture";
import { hasFocus, tabTo } from "./keyboard";

const goal = "Audit the checkout flow";

export const delegating: Scenarios = {
  async "turn recursion on, and allow two agents"({ page, inspect }) {
    await inspect("now-empty");
    await openPage(page, "Agents");
    await card(page, "planner").waitFor();
    assert.equal(await card(page, "planner").getByRole("img", { name: "Recursion is on" }).count(), 0);

    await openAgent(page, "planner", "Team");
    await page.getByRole("switch", { name: "Recursion" }).click();
    await page.getByRole("checkbox", { name: "researcher" }).check();
    await page.getByRole("checkbox", { name: "coder" }).check();
    await field(page, "Most workers at once").fill("2");
    await field(page, "Time per worker").fill("soon");
    await button(page, "Save").click();
    await field(page, "Time per worker").and(page.locator("[aria-invalid=true]:focus")).waitFor();
    await inspect("team-invalid");
    assert.doesNotMatch(await readSettings(), /recursion/);
    await field(page, "Time per worker").fill("5m");
    await save(page);
    assert.match(await readSettings(), /\/\/ The planner never writes code\..*"allowed_agents": \[\s*"coder",\s*"researcher"/s);
  },

  async "see the badge on the card"({ page }) {
    await openPage(page, "Agents");
    await card(page, "planner").getByRole("img", { name: "Recursion is on" }).waitFor();
  },

  async "start a run"({ page, inspect }) {
    await link(page, "planner").click();
    await button(page, /^researcher/).waitFor();
    await inspect("builder");
    const node = button(page, /^Recursion/);
    await tabTo(node);
    await page.keyboard.press("Space");
    await hasFocus(page.getByRole("dialog"));
    await page.keyboard.press("Escape");
    await hasFocus(node);
    await page.keyboard.press("Enter");
    await inspect("builder-panel");
    await field(page, "Task").fill(goal);
    await button(page, "Start run").click();
    await page.waitForURL(/\/agents\/planner\/runs\/\w+/);
  },

  async "watch its workers go from pending to completed, and one to failed"({ page, inspect }) {
    await openAgent(page, "planner", "Team");
    // The script also asks for a reviewer, which is not among the allowed agents.
    await button(page, /4 workers/).click();
    await status(row(page, "Map the payment code"), "running").waitFor();
    await status(row(page, "Upgrade the payment SDK"), "pending").waitFor();
    await status(row(page, "Record the findings"), "pending").waitFor();

    await trigger("finish-research");
    await status(row(page, "Map the payment code"), "completed").waitFor();
    await status(row(page, "Upgrade the payment SDK"), "failed").waitFor();
    await status(row(page, "Record the findings"), "blocked").waitFor();
    await row(page, "Upgrade the payment SDK").getByText("the request was refused").waitFor();
    await inspect("team");
  },

  async "open the accordion, drill into a worker's trace, and return by the breadcrumb"({ page, inspect }) {
    await button(page, /4 workers/).click();
    await row(page, "Map the payment code").waitFor({ state: "detached" });
    await button(page, /4 workers/).press("Enter");
    await link(page, "Map the payment code").click();
    await page.locator("[data-step=tool]").getByRole("button").click();
    await page.getByRole("group", { name: "Output" }).getByText("func Charge").waitFor();
    await inspect("worker-trace");

    const find = page.getByRole("searchbox", { name: "Find in steps" });
    await find.fill("FUNC CHARGE");
    await page.getByText(/^1 of \d+ steps$/).waitFor();
    await page.locator("[data-step=prompt]").waitFor({ state: "detached" });
    await page.locator("[data-step=tool]").waitFor();

    const crumbs = page.getByRole("navigation", { name: "Breadcrumb" }).last();
    assert.match(await crumbs.textContent(), /^planner›Run \w{8}›researcher \(worker 1\)$/);
    await link(crumbs, /^Run /).click();
    await page.getByRole("heading", { name: goal }).waitFor();
    await row(page, "Read the vendor notes").waitFor();
    await inspect("lead-trace");
  },

  async "a transcript full of markup stays text"({ page }) {
    await link(row(page, "Read the vendor notes"), "Read the vendor notes").click();
    await page.getByRole("heading", { name: "Read the vendor notes" }).waitFor();
    for (const kind of ["tool", "message"]) await page.locator(`[data-step=${kind}]`).getByRole("button").click();
    await page.getByRole("group", { name: "Output" }).getByText('<script>alert("script")</script>').waitFor();
    await page.locator(".markdown").getByText('<b id="injected">').waitFor();
    await page.locator(".markdown").getByText("images.invalid/markdown.png").waitFor();
    assert.equal(await page.locator("main").locator("script, img, #injected, [href^=javascript]").count(), 0);
  },

  async "answer an ask by keyboard, and keep the focus"({ page, inspect }) {
    await openPage(page, "Now");
    const ask = page.getByRole("article", { name: "touch findings.md" });
    await ask.waitFor();
    await inspect("now");
    await tabTo(button(ask, "Allow"));
    await page.keyboard.press("Enter");
    await ask.waitFor({ state: "detached" });
    await hasFocus(page.getByRole("main"));
  },

  async "find the children indented in Observability, and in the timeline"({ page, inspect }) {
    await openPage(page, "Observability");
    await link(page, "Runs").click();
    await status(row(page, "Record the findings"), "completed").waitFor();
    await status(row(page, goal).last(), "completed").waitFor();
    const left = async (title: string) => (await page.locator("[data-run]").getByText(title).last().boundingBox()).x;
    assert.ok((await left("Map the payment code")) > (await left(goal)));
    await inspect("runs");

    await link(page, "Timeline").click();
    const span = (title: string) => page.locator("[data-run]", { hasText: title }).last().locator("[data-span=work]").first().boundingBox();
    const [lead, first, queued] = [await span(goal), await span("Map the payment code"), await span("Record the findings")];
    assert.ok(lead.y < first.y && lead.x < first.x && first.x < queued.x, JSON.stringify({ lead, first, queued }));
    const icon = (title: string) => page.getByRole("link", { name: title }).last().locator("[aria-hidden]").first().boundingBox();
    assert.ok((await icon("Map the payment code")).x > (await icon(goal)).x);
    await inspect("timeline");

    await tabTo(page.getByRole("link", { name: goal }).last());
    await page.keyboard.press("+");
    await page.getByRole("group", { name: "Zoom" }).getByText("2×").waitFor();
    await page.keyboard.press("Enter");
    await hasFocus(page.getByRole("main"));
    await page.getByRole("region", { name: "Result" }).waitFor();
    await inspect("run");
  },

  async "find the edit in the audit log"({ page, inspect }) {
    await openPage(page, "Observability");
    await link(page, "Audit log").waitFor();
    await inspect("overview");
    const chart = page.getByRole("group", { name: "The arrow keys read each column" });
    await tabTo(chart);
    const latest = await chart.getByRole("status").textContent();
    await page.keyboard.press("ArrowLeft");
    await chart.getByRole("status").filter({ hasNotText: latest }).waitFor();
    await link(page, "Audit log").click();
    await page.getByRole("listitem").filter({ hasText: /answer.*touch findings\.md/ }).waitFor();
    await inspect("audit");
    await field(page, "Action").selectOption("settings");
    await page.getByRole("listitem").filter({ hasText: /changed agent planner.*recursion/ }).waitFor();
  },
};
