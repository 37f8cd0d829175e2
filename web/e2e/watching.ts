import assert from "node:assert/strict";
import { button, card, link, openAgent, openPage, openTab, row, type Scenarios, trigger } from "./fixture";

export const watching: Scenarios = {
  async "a team's execution opens to its board and messages"({ page, inspect }) {
    await openAgent(page, "planner", "Team");
    await trigger("run-team");
    await button(page, /1 worker.*completed/).click();
    await page.getByText("Two changes break the API").first().waitFor();
    await page.getByText("List the merged changes").last().scrollIntoViewIfNeeded();
    await inspect("team-board");
    await openTab(page, "Runs");
    await row(page, "Audit the checkout flow").waitFor();
    await inspect("agent-runs");
  },

  async "a lost connection is shown, and what happened meanwhile appears"({ page, relay, inspect, failing }) {
    await openPage(page, "Agents");
    await page.getByText("No sessions yet").waitFor();
    const banner = page.getByRole("alert").filter({ hasText: "Connection lost" });
    await failing(/net::ERR_/, async () => {
      relay.cut();
      await banner.waitFor();
      await trigger("run-session");
      assert.equal(await card(page, "claude sessions").count(), 0);
      relay.restore();
      await banner.waitFor({ state: "detached" });
    });
    await card(page, "claude sessions").waitFor();
    await card(page, "general-purpose").waitFor();
    await inspect("agents");
  },

  async "a harness's own subagents are read-only"({ page, inspect }) {
    await link(page, "general-purpose").click();
    await row(page, "Find stale entries").waitFor();
    assert.equal(await button(page, /Delete|Save/).count(), 0);
    await inspect("watched");
  },

  async "a new model is estimated until the prices are updated"({ page, inspect }) {
    await trigger("run-new-model");
    await openPage(page, "Observability");
    await link(page, "See prices").click();
    const rates = page.getByRole("row").filter({ hasText: "claude-opus-5-9" });
    await rates.filter({ hasText: /estimated as claude-opus.*~\$/ }).waitFor();
    await inspect("prices");
    await button(page, "Update prices").click();
    await rates.filter({ hasText: "fetched table", hasNotText: "~" }).waitFor();
  },
};
