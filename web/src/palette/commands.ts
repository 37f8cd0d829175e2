import type { LucideIcon } from "lucide-react";

export interface Command {
  /** Unique in the palette. */
  id: string;
  label: string;
  detail?: string;
  icon: LucideIcon;
  /** The address that it goes to, or the control on this page. */
  to: string | HTMLElement;
}

/** Those whose labels hold each typed word. */
export function matching(commands: readonly Command[], typed: string): Command[] {
  const words = typed.toLowerCase().split(/\s+/);
  return commands.filter(({ label }) => words.every((word) => label.toLowerCase().includes(word)));
}

/** The page offers a control, or a group of them, to the palette with `data-command="What it does"`. Of two alike, the first counts. */
export function controlsOnPage(): Map<string, HTMLElement> {
  const controls = new Map<string, HTMLElement>();
  for (const control of document.querySelectorAll<HTMLElement>("[data-command]:not(:disabled)")) {
    const label = control.dataset.command ?? "";
    if (!controls.has(label)) controls.set(label, control);
  }
  return controls;
}

/** Gives a control the focus. It presses only one that opens a dialog, so the palette itself never changes anything. */
export function reach(offered: HTMLElement) {
  const control = offered.querySelector<HTMLElement>("input, textarea, select, button") ?? offered;
  control.scrollIntoView({ block: "center" });
  control.focus();
  if (control.ariaHasPopup === "dialog") control.click();
}
