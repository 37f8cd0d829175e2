// Plays every scene in turn, in one tab. TestWeb in e2e/web_test.go sets the stage and runs this.
import assert from "node:assert/strict";
import { join } from "node:path";
import { launch, newPage, signInURL } from "./browser";
import { delegating } from "./delegating";
import { editing } from "./editing";
import { inspect, watchForFaults } from "./inspect";
import { startRelay } from "./relay";
import type { Stage } from "./stage";
import { steering } from "./steering";
import { watching } from "./watching";

const relay = await startRelay(signInURL);
const browser = await launch();
const page = await newPage(browser, relay.url);
const faults = watchForFaults(page);

const stage: Stage = {
  page,
  relay,
  async inspect(name) {
    const problems = await inspect(page, name);
    faults.push(...problems);
  },
  async failing(error, action) {
    const before = faults.length;
    await action();
    faults.push(...faults.splice(before).filter((fault) => !error.test(fault)));
  },
};

try {
  await page.goto(signInURL.href);
  for (const [name, play] of Object.entries({ ...delegating, ...watching, ...editing, ...steering })) {
    console.log(`${(performance.now() / 1000).toFixed(1)}s ${name}`);
    await play(stage);
  }
} catch (error) {
  console.log(faults, `${page.url()} shows:\n${await page.locator("body").ariaSnapshot()}`);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, "failure.png") });
  throw error;
} finally {
  await browser.close();
  relay.close();
}
assert.deepEqual(faults, []);
