// Keeps the keyboard's place when the control that has the focus goes away or is disabled.

/** These take the focus in a control's stead. None of them acts, so a key that is pressed again does nothing. */
const regions = "article, section, form, dialog, main, [role=group]";

/** The regions around an element and the cards beside it, the nearest first. */
function heirsOf(element: Element | null): HTMLElement[] {
  if (!element) return [];
  const cards = [element.nextElementSibling, element.previousElementSibling].filter((sibling) => sibling?.matches("article"));
  const near = [element.matches(regions) && element, ...cards].filter((each) => each instanceof HTMLElement);
  return [...near, ...heirsOf(element.parentElement)];
}

let focused: { element: Element; heirs: HTMLElement[] } | undefined;

function remember({ target }: FocusEvent) {
  focused = target instanceof Element && target.matches(":focus-visible") ? { element: target, heirs: heirsOf(target) } : undefined;
}

function passOn() {
  if (!focused || (focused.element.isConnected && !focused.element.matches(":disabled"))) return;
  const heir = focused.heirs.find((region) => region.isConnected);
  if (heir && !heir.hasAttribute("tabindex")) heir.tabIndex = -1;
  heir?.focus({ preventScroll: true });
}

/** Call it once. */
export function keepFocus() {
  addEventListener("focusin", remember);
  addEventListener("pointerdown", () => (focused = undefined));
  // A frame later, so that a part that moves the focus itself comes first.
  new MutationObserver(() => requestAnimationFrame(passOn)).observe(document.body, { subtree: true, childList: true, attributeFilter: ["disabled"] });
}
