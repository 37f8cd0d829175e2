import assert from "node:assert/strict";
import type { BrowserContextOptions, Page } from "playwright-core";
import { launch, newPage, signInURL } from "./browser";
import { collectErrors, inspect, screenshot } from "./inspect";

export interface Visit {
  page: Page;
  /** Checks the page as it stands, under a name. See inspect.ts. */
  inspect: (name: string) => Promise<void>;
  /** Runs an action during which some requests are meant to fail. */
  failing: (error: RegExp, action: () => Promise<void>) => Promise<void>;
}

/** Signs in and runs a script, which must cause no error on any page. If it fails, the page is printed. */
export async function visit(script: (visit: Visit) => Promise<void>, options?: BrowserContextOptions): Promise<void> {
  const browser = await launch();
  const page = await newPage(browser, options);
  const errors = collectErrors(page);
  try {
    await page.goto(signInURL.href);
    await script({
      page,
      async inspect(name) {
        const problems = await inspect(page, name);
        errors.push(...problems);
      },
      async failing(error, action) {
        const before = errors.length;
        await action();
        errors.push(...errors.splice(before).filter((each) => !error.test(each)));
      },
    });
  } catch (error) {
    console.log(errors, `${page.url()} shows:\n${await page.locator("body").ariaSnapshot()}`);
    await screenshot(page, "failure");
    throw error;
  } finally {
    await browser.close();
  }
  assert.deepEqual(errors, []);
}
