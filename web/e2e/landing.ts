// Starts a best-of run, lands one of it, and then a batch that conflicts. TestLandingOnScreen in e2e/screens_test.go prepares the machine and runs this.
import assert from "node:assert/strict";
import { requireEnv } from "./browser";
import { visit } from "./visit";

await visit(async ({ page, inspect }) => {
  const region = (name: string) => page.getByRole("region", { name, exact: true });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  let landings = 0;
  page.on("request", (request) => (landings += Number(request.url().endsWith("/land"))));

  await page.goto("/agents/coder");
  await page.getByRole("textbox", { name: "Task" }).fill("Write the notes");
  await button("Options").click();
  await page.getByLabel("Check", { exact: true }).fill("make notes");
  await page.getByLabel("Check retries").fill("0");
  await page.getByLabel("Best of").fill("2");
  await page.getByLabel("Models").fill("haiku, sonnet");
  await inspect("start-options");
  await button("Start run").click();

  const candidates = page.getByRole("article", { name: /Candidate/ });
  const good = candidates.filter({ hasText: "check passed" });
  await candidates.filter({ hasText: "check failed" }).getByText("<b>no notes</b>").waitFor();
  await good.getByText("+notes").waitFor();
  await button("Options").click();
  await page.getByLabel("Commit message").fill("Add notes");
  await page.getByRole("link", { name: "Now" }).click();
  await page.goBack();
  await button("Options").click();
  assert.equal(await page.getByLabel("Commit message").inputValue(), "Add notes");
  await good.getByRole("button", { name: "Land this one" }).click();
  await inspect("best-of");
  await page.getByRole("group", { name: "Land it on main?" }).getByRole("button", { name: "Confirm" }).click();
  await candidates.getByText(/Landed on main as [0-9a-f]{8}/).waitFor();
  assert.equal(await button("Land this one").count(), 0);

  await page.getByRole("link", { name: "Worktrees" }).click();
  await region("To land").getByRole("link", { name: "Greet in Italian" }).waitFor();
  await inspect("worktrees");
  await region("Left over").getByRole("button", { name: "Remove worktree" }).click();
  await button("Confirm").click();
  await region("Left over").waitFor({ state: "detached" });

  await page.goto(`/runs/${requireEnv("BATCH")}`);
  await button("Land 2 branches on main").dblclick();
  await page.getByRole("list", { name: "Files in conflict" }).getByText("src/greeting.txt").waitFor();
  await inspect("conflict");
  await page.getByRole("group", { name: "Sub-tasks" }).getByRole("link", { name: "Greet in Italian" }).click();
  await region("Changes").getByRole("button", { name: "Fix and land" }).click();
  await region("Changes").getByText(/Landed on main as/).waitFor();
  await region("Changes").getByRole("group", { name: "Landing" }).waitFor({ state: "detached" });
  await page.getByRole("button", { name: /check: make test/ }).last().click();
  await page.getByRole("group", { name: "Output", exact: true }).getByText("bonjour ciao").waitFor();
  await inspect("landed");
  assert.equal(landings, 3);
});
