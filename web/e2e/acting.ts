// Acts in haste. TestWebActsSafely in e2e/ask_test.go prepares the machine and runs this.
import assert from "node:assert/strict";
import { requireEnv } from "./browser";
import { button, field } from "./fixture";
import { visit } from "./visit";

await visit(
  async ({ page, inspect }) => {
    const posts: string[] = [];
    page.on("request", (request) => request.method() === "POST" && posts.push(request.url().replace(/.*\//, "")));
    const count = (route: string) => posts.filter((each) => each === route).length;
    const card = (name: string) => page.locator(`#ask-${requireEnv(name)}`);

    await card("FIRST").getByText("runs outside the sandbox").waitFor();
    await inspect("caveats");
    // What a click on the first Allow's place would hit at the moment when that card goes.
    const watch = await button(card("FIRST"), "Allow").evaluateHandle((allow) => {
      const { x, y } = allow.getBoundingClientRect();
      const hit = new Promise((resolve) => {
        new MutationObserver(() => allow.isConnected || resolve(document.elementFromPoint(x + 10, y + 10)?.tagName)).observe(document.body, {
          subtree: true,
          childList: true,
        });
      });
      return { hit };
    });
    await button(card("FIRST"), "Allow").click();
    assert.equal(await watch.evaluate(({ hit }) => hit), "FORM");
    // The second Allow settles under the pointer. A double click's second half does not press it, however late it comes.
    await button(card("SECOND"), "Allow").hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await button(card("SECOND"), "Deny").click();
    await card("SECOND").waitFor({ state: "detached" });
    assert.equal(count("answer"), 2);

    await page.goto(`/?ask=${requireEnv("FIRST")}`);
    await page.getByText("This ask has already been answered").waitFor();
    await page.goto(`/?ask=${requireEnv("QUESTION")}`);
    await card("QUESTION").and(page.locator("[aria-current=true]:focus")).waitFor();
    await page.getByRole("checkbox", { name: "Test" }).check();
    await page.getByRole("checkbox", { name: "Build, fast" }).check();
    await page.getByPlaceholder("Type an answer").fill("the docs");
    // The same card on its run's page has what was chosen here.
    await card("QUESTION").getByRole("link").click();
    await page.waitForURL(/\/runs\//);
    await page.getByRole("region", { name: "Trace" }).waitFor();
    assert.equal(await page.getByPlaceholder("Type an answer").inputValue(), "the docs");
    await page.goBack();
    await inspect("several");
    await button(page, "Answer").click();

    await page.getByRole("link", { name: "choose", exact: true }).first().click();
    const result = page.getByRole("region", { name: "Result" });
    await result.locator("strong").waitFor();
    assert.equal(await result.locator(".markdown").innerText(), "Done: src/__init__.py\nand a*b*c");
    await inspect("result");
    await button(result, "Raw").click();
    await result.getByText("**Done**").waitFor();
    await button(result, "Copy").click();
    await button(result, "Copied").waitFor();
    assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "**Done**: src/__init__.py\nand a*b*c");

    await field(page, "Follow up").fill("thanks");
    await button(page, "Send").dblclick();
    await page.getByText("Gladly.").first().waitFor();
    assert.equal(count("messages"), 1);

    await page.goto("/agents/coder");
    await page.getByRole("textbox", { name: "Task" }).fill("thanks");
    // Twice in one task, before any render can disable the button.
    await button(page, "Start run").evaluate((start: HTMLButtonElement) => [1, 2].map(() => start.form?.requestSubmit()));
    await page.getByText("Gladly.").first().waitFor();
    assert.equal(count("runs"), 1);
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);
