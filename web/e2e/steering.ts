import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { button, field, link, openPage, row, type Scenarios, status, trigger } from "./fixture";

const task = "Ship the spring release";

const askOf = (page: Page, kind: string) => page.getByRole("article", { name: new RegExp(`^${kind}: `) });

const crumbs = (page: Page) => page.getByRole("navigation", { name: "Breadcrumb" }).last().textContent();

const runBecomes = (page: Page, name: string) => status(page.locator("main header"), name).waitFor();

export const steering: Scenarios = {
  async "a workflow's step asks a question and offers a plan, and the workflow pauses, also across a restart"({ page, inspect, failing }) {
    // A new document, which has yet to load the script of the Agents pages.
    await Promise.all([page.goto("/"), trigger("run-workflow")]);
    await askOf(page, "question").getByRole("radio", { name: "2.0" }).check();
    await inspect("question");
    await button(page, "Answer").click();
    await askOf(page, "plan").getByRole("listitem").getByText("breaking", { exact: true }).waitFor();
    await button(page, "Allow").click();

    const pause = askOf(page, "pause");
    await pause.getByRole("listitem").getByText("Smaller", { exact: true }).waitFor();
    await pause.getByText("Later steps go on without a result.").waitFor();
    await page.getByText("1 blocked, 1 completed").waitFor();
    await inspect("pause");
    await failing(/net::ERR_/, async () => {
      await trigger("restart-daemon");
      await button(pause, "continue").click();
      await status(row(page, `verify: ${task}`), "running").waitFor();
    });
  },

  async "the role filter finds the workflow, with its steps"({ page }) {
    await openPage(page, "Observability");
    await link(page, "Runs").click();
    await row(page, "Find stale entries").first().waitFor();
    await field(page, "Role").selectOption("workflow");
    await page.waitForFunction(() => [...document.querySelectorAll("[data-run]")].map((each) => each.dataset.depth).join() === "0,1,1");
    await link(row(page, task).filter({ hasText: "workflow release" }), task).click();
    await runBecomes(page, "running");
    assert.equal(await crumbs(page), "Runs›workflow release");
    assert.equal(await button(page, "Resume").count(), 0);
  },

  async "a stopped daemon is told of, and a page that could not load does so when it is back"({ page, failing }) {
    await failing(/net::ERR_|dynamically imported/, async () => {
      await trigger("stop-daemon");
      await page.getByRole("alert").filter({ hasText: "stopped or restarted, run covey web" }).waitFor();
      await page.route("**/assets/*", (route) => route.abort()); // or the browser's cache would answer
      await openPage(page, "Agents");
      await page.getByText("It loads once the connection is back").waitFor();
      await page.unrouteAll();
      await trigger("serve-again");
      await button(page, "New agent").waitFor();
    });
  },

  async "the workflow is resumed, and its result shows even without the script for Markdown"({ page, failing }) {
    await page.goBack();
    await runBecomes(page, "cancelled");
    await failing(/net::ERR_FAILED.*Markdown/, async () => {
      await page.route("**/assets/Markdown*", (route) => route.abort());
      await trigger("finish-verifying");
      await button(page, "Resume").click();
      await page.getByRole("region", { name: "Result" }).getByText("Every claim holds.").waitFor();
      await page.unrouteAll();
    });
    await runBecomes(page, "completed");
    await button(page, "Sub-tasks 2 completed, 1 cancelled").waitFor();
    assert.equal(await button(page, "Resume").count(), 0);
    assert.equal(await page.getByRole("region", { name: "Usage" }).getByText("Own").count(), 0);
  },

  async "a Codex worker is followed up, and cancelled from its agent's page"({ page }) {
    await link(page.getByRole("group", { name: "Sub-tasks" }), `verify: ${task}`).last().click();
    await field(page, "Follow up").fill("Check the links too");
    assert.equal(await crumbs(page), "Runs›workflow release›verify");
    await button(page, "Send").click();
    await page.locator("[data-step=prompt]").getByText("Check the links too").waitFor();
    await page.locator("[data-step=tool]").getByText("Read payment.go").waitFor();

    await page.goto(page.url().replace("/runs/", "/agents/checker/runs/"));
    await button(page, "Cancel run").click();
    await button(page, "Confirm").click();
    await page.locator("[data-status=cancelled]").getByText("cancelled by the user").waitFor();
  },

  async "a run that is pruned leaves its page"({ page, failing }) {
    await link(page, "Result, limits and timeline").click();
    await field(page, "Follow up").waitFor();
    await failing(/404/, async () => {
      await trigger("prune");
      await page.getByText("This run is not on record").waitFor();
      assert.equal(await field(page, "Follow up").count(), 0);
      await link(page, "Runs").click();
      await page.getByText("No runs yet").waitFor();
    });
  },
};
