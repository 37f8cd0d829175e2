// Starts work of each kind, and raises the limits that stop it. TestWebStartsWork in e2e/start_test.go prepares the machine and runs this.
import assert from "node:assert/strict";
import { button, field, openPage, openTab, status } from "./fixture";
import { visit } from "./visit";

await visit(async ({ page, inspect, failing }) => {
  const { keyboard } = page;
  const palette = page.getByRole("dialog", { name: "Commands" });
  const stopped = page.getByRole("region", { name: "Stopped by a limit" });
  const completes = () => status(page.locator("main header"), "completed").waitFor();
  const focusOn = (label: string) => field(page, label).and(page.locator(":focus")).waitFor();

  /** Runs the command that some text puts first, by keyboard. */
  async function command(text: string, label: string) {
    await keyboard.press("Control+k");
    await palette.waitFor();
    await keyboard.type(text);
    await palette.getByRole("option", { name: label, selected: true }).waitFor();
    await keyboard.press("Enter");
    await palette.waitFor({ state: "detached" });
  }

  async function raise() {
    await stopped.getByText("Tokens per worker: 700 of 600").waitFor();
    await command("raise", "Raise the limit");
    await focusOn("Tokens per worker");
    assert.equal(await field(page, "Tokens per worker").inputValue(), "1.4k");
  }

  // A batch, whose form outlasts a change of page, and shows each error at its field.
  await openPage(page, "Start");
  await field(page, "Task").fill("Make one\nMake two");
  await button(page, "A task for each line").click();
  await button(page, "Options").click();
  await field(page, "Check").fill("ls one two");
  await field(page, "Check retries").fill("99");
  await field(page, "Tokens per worker").fill("600");
  await openPage(page, "Now");
  await openPage(page, "Start");
  await failing(/400/, async () => {
    await button(page, "Start 2 tasks").click();
    await page.getByText("99 retries of a check are not possible").waitFor();
  });
  await focusOn("Check retries");
  await inspect("start-batch");
  await field(page, "Check retries").fill("0");
  await keyboard.press("Enter");
  await status(page.locator("main header"), "failed").waitFor();
  await raise();
  await inspect("raise-limit");
  await failing(/409/, async () => {
    await field(page, "Tokens per worker").fill("650");
    await keyboard.press("Enter");
    await page.locator("[aria-invalid=true]:focus").waitFor();
  });
  await field(page, "Tokens per worker").fill("2k");
  await keyboard.press("Enter");
  await completes();

  // A workflow waits at the step that a limit has stopped.
  await command("workflow surv", "Start the workflow survey");
  await focusOn("Task");
  await keyboard.type("Make a survey");
  await button(page, "Options").press("Enter");
  await field(page, "Tokens per worker").fill("600");
  await keyboard.press("Control+Enter");
  await raise();
  await keyboard.press("Enter");
  await completes();

  // A single worker, from its agent's Builder.
  await command("coder", "coder");
  await field(page, "Task").fill("Make three");
  await button(page, "Options").click();
  await field(page, "Tokens per worker").fill("600");
  await openTab(page, "Identity");
  await openTab(page, "Builder");
  await button(page, "Start run").click();
  await raise();
  await keyboard.press("Enter");
  await page.getByText("All is made.").first().waitFor();

  // A team, whose lead waits for the task that is added here.
  await command("team", "Start a team");
  await focusOn("Goal");
  await keyboard.type("Wait for the gate");
  await field(page, "Name of member 1").fill("alice");
  await inspect("start-team");
  await keyboard.press("Control+Enter");
  await button(page, "Add a task").waitFor();
  await command("add task", "Add a task");
  await focusOn("Subject");
  await keyboard.type("Open it");
  await field(page, "Owner").selectOption("alice");
  await button(page, "Add to the board").press("Enter");
  await completes();

  await button(page, "Commands").click();
  await palette.getByRole("combobox").fill("make");
  await palette.getByRole("option", { name: "2 tasks: Make one, Make two" }).waitFor();
  await inspect("palette");
  await palette.getByRole("option", { name: "Search for “make”" }).click();
  await page.waitForURL("/search?q=make");
});
