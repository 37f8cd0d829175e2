import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";

const controls = "a[href], button, input, select, textarea, summary";

/** Lists what takes a click, and that the keyboard cannot work. */
export function pointerOnly(page: Page): Promise<string[]> {
  return page.evaluate((controls) => {
    return (
      [...document.querySelectorAll<HTMLElement>("#root *")]
        // React marks an element that has a click handler with an `onclick` of its own.
        .filter((each) => each.onclick ?? each.matches(`${controls}, [role=button], [role=link], [role=switch], [role=checkbox]`))
        // The arrow keys choose among the palette's options. A backdrop's click is Escape's, and the canvas takes those of its nodes' buttons.
        .filter((each) => !each.matches(":disabled, [cmdk-item], dialog, .react-flow :not(button)") && each.checkVisibility())
        .filter((each) => !each.matches(controls) || each.tabIndex < 0)
        .map((each) => `not for the keyboard: ${each.outerHTML.slice(0, 200)}`)
    );
  }, controls);
}

export const hasFocus = (element: Locator) => element.and(element.page().locator(":focus")).waitFor();

/** Presses Tab until an element has the focus. Each stop on the way must show that it has it. */
export async function tabTo(target: Locator): Promise<void> {
  const page = target.page();
  for (let presses = 0; presses < 100; presses++) {
    await page.keyboard.press("Tab");
    const stop = await target.evaluate((wanted) => {
      const focused = document.activeElement ?? document.body;
      const isMarked = getComputedStyle(focused).outlineStyle !== "none" || getComputedStyle(focused, "::after").borderTopWidth === "2px";
      return { isTarget: focused === wanted, isMarked: isMarked || focused === document.body, html: focused.outerHTML.slice(0, 200) };
    });
    assert.ok(stop.isMarked, `the focus does not show on ${stop.html}`);
    if (stop.isTarget) return;
  }
  assert.fail(`Tab does not reach ${String(target)}`);
}
