// Keeps a click or a key from acting on what it was not meant for. It covers every element with `data-acts`, as Button has.

/** As long as a double click may take, and about as long as it takes to notice a change. */
const settleMs = 500;
/** For a control that the user has just called up, away from the pointer. */
const expectedSettleMs = 200;

const selector = "[data-acts]";
/** While this is set the pointer passes through the control: see theme.css. */
const settling = "data-settling";

interface Point {
  x: number;
  y: number;
}

const places = new WeakMap<Element, DOMRect>();
const settleTimers = new WeakMap<Element, number>();
let pointer: Point = { x: -1, y: -1 };
let lastInputAt = -Infinity;
/** The button that has just acted, and does not act again at once. */
let spent: { button: Element; timer: number } | undefined;

const controls = () => [...document.querySelectorAll(selector)];

const covers = (box: DOMRect, { x, y }: Point) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;

const centreOf = (box: DOMRect) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });

const measure = () => controls().map((control) => ({ control, box: control.getBoundingClientRect() }));

/** After the user has scrolled or resized the window, which moves nothing unawares. */
function rememberPlaces() {
  for (const { control, box } of measure()) places.set(control, box);
}

function settleWhatMoved() {
  for (const { control, box } of measure()) {
    const before = places.get(control);
    const isNew = !before?.width;
    if (!isNew && covers(box, centreOf(before))) continue;
    places.set(control, box);
    if (box.width === 0) continue;
    const isExpected = isNew && performance.now() - lastInputAt < settleMs && !covers(box, pointer);
    control.setAttribute(settling, "");
    clearTimeout(settleTimers.get(control));
    settleTimers.set(
      control,
      window.setTimeout(() => control.removeAttribute(settling), isExpected ? expectedSettleMs : settleMs),
    );
  }
}

function spend(button: Element) {
  restore();
  button.setAttribute("aria-disabled", "true");
  spent = { button, timer: window.setTimeout(restore, settleMs) };
}

function restore() {
  clearTimeout(spent?.timer);
  spent?.button.removeAttribute("aria-disabled");
  spent = undefined;
}

function swallow(event: Event) {
  event.preventDefault();
  event.stopPropagation();
}

/** The control blinks, so that a click that was meant is seen to have missed. */
function refuse(event: Event, control: Element) {
  swallow(event);
  control.animate({ opacity: [1, 0.3, 1] }, 250);
}

function onClick(event: MouseEvent) {
  const { target, detail: clicks } = event;
  if (!(target instanceof Element)) return;
  const isUnderPointer = (control: Element) => clicks > 0 && covers(control.getBoundingClientRect(), event);
  const unsettled = [...target.querySelectorAll(`[${settling}]`)].find(isUnderPointer);
  const button = target.closest(`button${selector}`);
  if (unsettled) refuse(event, unsettled);
  else if (button && (clicks > 1 || button === spent?.button)) refuse(event, button);
  else if (button) spend(button);
}

/** A held Enter would press a button or submit a form again and again, and a held Space whatever takes the focus. */
function onKeyDown(event: KeyboardEvent) {
  const { key, target } = event;
  lastInputAt = performance.now();
  if (!event.repeat || !(target instanceof Element)) return;
  const isNewLine = target instanceof HTMLTextAreaElement && !event.ctrlKey && !event.metaKey;
  if ((key === "Enter" && !isNewLine) || (key === " " && target.closest(selector))) swallow(event);
}

function onPointer({ type, x, y }: PointerEvent) {
  pointer = { x, y };
  if (type === "pointerup") lastInputAt = performance.now();
}

/** Call it once. */
export function steadyControls() {
  new MutationObserver(settleWhatMoved).observe(document.body, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ["class", "style", "open", "hidden"],
  });
  const first = { capture: true };
  addEventListener("scroll", rememberPlaces, first);
  addEventListener("resize", rememberPlaces);
  addEventListener("pointermove", onPointer, first);
  addEventListener("pointerup", onPointer, first);
  addEventListener("click", onClick, first);
  addEventListener("keydown", onKeyDown, first);
  addEventListener("input", restore, first); // a form that has changed is a new request
}
