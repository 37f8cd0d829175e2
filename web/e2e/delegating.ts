import assert from "node:assert/strict";
import { button, card, cue, field, link, openAgent, openPage, readSettings, row, save, type Scenes, status } from "./stage";

const goal = "Audit the checkout flow";

export const delegating: Scenes = {
  async "turn recursion on, and allow two agents"({ page, inspect, failing }) {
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
    await failing(/400|422/, async () => {
      await button(page, "Save").click();
      await field(page, "Time per worker").and(page.locator("[aria-invalid=true]:focus")).waitFor();
    });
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
    await button(page, /^Recursion/).click();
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
    await inspect("team-running");

    await cue("finish-research");
    await status(row(page, "Map the payment code"), "completed").waitFor();
    await status(row(page, "Upgrade the payment SDK"), "failed").waitFor();
    await status(row(page, "Record the findings"), "blocked").waitFor();
    await row(page, "Upgrade the payment SDK").getByText("the request was refused").waitFor();
    await inspect("team");
  },
};
