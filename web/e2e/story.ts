// Runs every scenario in turn, in one tab. TestWeb in e2e/web_test.go prepares the machine and runs this.
import assert from "node:assert/strict";
import { join } from "node:path";
import { launch, newPage, signInURL } from "./browser";
import { daily } from "./daily";
import { delegating } from "./delegating";
import { editing } from "./editing";
import type { Fixture } from "./fixture";
import { collectErrors, inspect } from "./inspect";
import { startRelay } from "./relay";
import { steering } from "./steering";
import { watching } from "./watching";

const relay = await startRelay(signInURL);
const browser = await launch();
const page = await newPage(browser, relay.url);
const errors = collectErrors(page);

const fixture: Fixture = {
  page,
  relay,
  async inspect(name) {
    const problems = await inspect(page, name);
    errors.push(...problems);
  },
  async failing(error, action) {
    const before = errors.length;
    await action();
    errors.push(...errors.splice(before).filter((each) => !error.test(each)));
  },
};

try {
  await page.goto(signInURL.href);
  for (const [name, run] of Object.entries({ ...delegating, ...watching, ...daily, ...editing, ...steering })) {
    console.log(`${(performance.now() / 1000).toFixed(1)}s ${name}`);
    await run(fixture);
  }
} catch (error) {
  console.log(errors, `${page.url()} shows:\n${await page.locator("body").ariaSnapshot()}`);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, "failure.png") });
  throw error;
} finally {
  await browser.close();
  relay.close();
}
assert.deepEqual(errors, []);
