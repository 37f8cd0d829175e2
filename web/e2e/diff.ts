// Reads a worktree's diff on the run pages. TestWorktreesInTrees in e2e/worktree_test.go prepares the machine and runs this.
import assert from "node:assert/strict";
import { requireEnv } from "./browser";
import { visit } from "./visit";

await visit(async ({ page, inspect }) => {
  const patch = page.getByRole("group", { name: "Changes to src/greeting.txt" });

  await page.goto(`/runs/${requireEnv("PARENT")}`);
  await page.getByRole("region", { name: "Branches" }).getByRole("button", { name: /lead.*1 file \+1 −1/ }).waitFor();
  await patch.getByText("+<b>ciao</b>").waitFor();
  await inspect("branches");

  await page.goto(`/runs/${requireEnv("WORKER")}`);
  await patch.getByText("-hello").waitFor();
  await inspect("diff");
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Download the patch" }).click();
  assert.equal(await (await download).failure(), null);
});
