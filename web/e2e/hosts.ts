// Adds a host, starts work there, and loses it. TestAHostShowsOnEveryScreen in e2e/hosts_screens_test.go prepares the machines and runs this.
import assert from "node:assert/strict";
import { requireEnv } from "./browser";
import { button, card, field, link, openPage, row, trigger } from "./fixture";
import { visit } from "./visit";

await visit(async ({ page, inspect, failing }) => {
  const [host, ask] = [card(page, "Host box"), card(page, "permission: touch tidy")];
  await openPage(page, "Machines");
  await button(host, "Remove").click();
  await button(host, "Confirm").click();
  await page.getByText("There is no host").waitFor();
  await page.getByText("There is no fleet").waitFor();

  await button(page, "Add a host").click();
  await field(page, "Name").fill("box");
  await field(page, "SSH destination").fill("-oBatchMode=no");
  await failing(/400/, async () => {
    await button(page, "Connect and add").click();
    await page.getByText("is not an SSH destination").waitFor();
  });
  await field(page, "SSH destination").fill("devbox");
  await button(page, "Connect and add").click();
  await host.getByText("connected").waitFor();

  await link(host, "Start there").click();
  await field(page, "Task").fill("Count the files");
  await field(page, "Folder on box").fill(requireEnv("FOLDER"));
  await button(page, "Start run").click();
  await page.getByRole("region", { name: "Result" }).getByText("There are none.").waitFor();
  await page.locator("header [data-host=box]").waitFor();

  await page.goto("/worktrees");
  await button(page, "Remove worktree").click();
  await button(page, "Confirm").click();
  await page.getByText("There is no worktree").waitFor();

  await page.goto("/observability?by=host");
  await page.getByRole("region", { name: "Spend by host" }).getByText("box", { exact: true }).first().waitFor();
  await field(page, "Host").selectOption("local");
  await page.getByText("No model calls in this period").waitFor();
  assert.match(page.url(), /host=local/);

  await openPage(page, "Now");
  await row(page, "Tidy <b>the</b> logs").locator("[data-host=box]").waitFor();
  assert.ok(await button(ask, "Allow").isEnabled());
  await trigger("lose-the-host");
  await ask.getByText(/^box is stale, so its runs are as of/).waitFor();
  assert.ok(await button(ask, "Allow").isDisabled());
  await inspect("hosts-now");

  await link(ask, "Tidy <b>the</b> logs").click();
  await page.getByText("The steps show once box is back").waitFor();
  await link(ask, "See why").click();
  await host.getByText(/^last seen/).waitFor();
  await inspect("hosts-machines");
});
