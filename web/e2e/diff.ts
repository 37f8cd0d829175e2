// Reads a worktree's diff on the run pages. TestWorktreesInTrees in e2e/worktree_test.go prepares the machine and runs this.
import assert from "node:assert/strict";
import { launch, newPage, requireEnv, signInURL } from "./browser";
import { collectErrors, inspect } from "./inspect";

const browser = await launch();
const page = await newPage(browser);
const errors = collectErrors(page);
const patch = page.getByRole("group", { name: "Changes to src/greeting.txt" });
await page.goto(signInURL.href);

await page.goto(`/runs/${requireEnv("PARENT")}`);
await page.getByRole("region", { name: "Branches" }).getByRole("button", { name: /lead.*1 file \+1 −1/ }).waitFor();
await patch.getByText("+<b>ciao</b>").waitFor();
errors.push(...(await inspect(page, "branches")));

await page.goto(`/runs/${requireEnv("WORKER")}`);
await patch.getByText("-hello").waitFor();
errors.push(...(await inspect(page, "diff")));
const download = page.waitForEvent("download");
await page.getByRole("link", { name: "Download the patch" }).click();
assert.equal(await (await download).failure(), null);

await browser.close();
assert.deepEqual(errors, []);
