// Answers a dialog that covey does not know. TestWebAnswersAnUnknownDialog in e2e/dialog_test.go prepares the machine and runs this.
import assert from "node:assert/strict";
import { button } from "./fixture";
import { visit } from "./visit";

await visit(async ({ page, inspect }) => {
  const dialog = page.getByRole("article", { name: /^dialog: Auto mode can't check/ });
  await dialog.getByText("covey does not know this dialog, or what its choices do.").waitFor();
  await dialog.getByText("safety check").waitFor();
  await button(dialog, /to cancel$/).waitFor();
  assert.equal(await button(dialog, /^(Allow|Deny)/).count(), 0);
  await inspect("dialog");

  // A choice whose effect is unknown takes a second click.
  await button(dialog, /to stay in auto mode$/).click();
  await button(dialog, "Confirm").click();
  await page.getByRole("article", { name: /^permission: .*touch made/ }).waitFor();
  await dialog.waitFor({ state: "detached" });
});
