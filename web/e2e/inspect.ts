import { join } from "node:path";

import axe from "axe-core";
import type { Page } from "playwright-core";

import { desktop, phone, signInURL } from "./browser";
import { pointerOnly } from "./keyboard";

/** Collects what no page may cause: errors, breaches of the content security policy, dialogs and requests to other hosts. */
export function collectErrors(page: Page): string[] {
  const errors: string[] = [];
  page.on("pageerror", (error) => errors.push(`uncaught: ${error.message}`));
  page.on("console", (message) => {
    // Chromium reports a breach of the policy here too.
    if (message.type() === "error") errors.push(`console: ${message.text()} (${message.location().url})`);
  });
  page.on("dialog", (dialog) => {
    errors.push(`dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== signInURL.origin) errors.push(`request: ${request.url()}`);
  });
  return errors;
}

async function seriousViolations(page: Page, runOnly?: string[]): Promise<string[]> {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate(
    (runOnly) => (window as unknown as { axe: typeof axe }).axe.run({ preload: false, resultTypes: ["violations"], runOnly }),
    runOnly,
  );
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.slice(0, 3).map((node) => `${id}: ${node.html.slice(0, 200)} ${node.failureSummary ?? ""}`));
}

/** Counts the pixels by which a page would have to be scrolled sideways. */
function overflow(page: Page): Promise<number> {
  return page.evaluate(() => Math.max(...[...document.querySelectorAll("html, main")].map((box) => box.scrollWidth - box.clientWidth)));
}

export async function waitForRender(page: Page): Promise<void> {
  await page.getByRole("heading", { level: 1 }).waitFor();
  await page.waitForFunction(() => !document.querySelector("[aria-label=Loading]"));
  await page.evaluate(() => new Promise((painted) => requestAnimationFrame(() => requestAnimationFrame(painted))));
}

/** With SCREENSHOTS set to a folder, saves the page as it is. */
export async function screenshot(page: Page, name: string): Promise<void> {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

/** Checks that the page fits a phone and a desktop, offers all to the keyboard, and passes axe in the dark and the light scheme. */
export async function inspect(page: Page, name: string): Promise<string[]> {
  const problems: string[] = [];
  for (const size of [phone, desktop]) {
    await page.setViewportSize(size);
    await waitForRender(page);
    await screenshot(page, `${name}-${String(size.width)}`);
    if ((await overflow(page)) > 0) problems.push(`wider than ${String(size.width)} px`);
  }
  problems.push(...(await pointerOnly(page)), ...(await seriousViolations(page)));
  await page.emulateMedia({ colorScheme: "light" });
  await screenshot(page, `${name}-light`);
  problems.push(...(await seriousViolations(page, ["color-contrast"])).map((problem) => `light: ${problem}`));
  await page.emulateMedia({ colorScheme: "dark" });
  return problems.map((problem) => `${name}: ${problem}`);
}
