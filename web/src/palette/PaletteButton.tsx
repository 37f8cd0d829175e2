import { Command } from "lucide-react";
import { useCallback, useEffect, useState } from "react";

const shortcut = navigator.userAgent.includes("Mac") ? "⌘K" : "Ctrl K";

/** Opens the command palette, as Ctrl-K and ⌘K do on every page. Render it once. */
export function PaletteButton() {
  // The palette is open while its code is here. Suspense would show it late, and the first keys would miss it.
  const [code, setCode] = useState<typeof import("./Palette")>();
  // It fails to load only while the daemon is away, of which the shell tells.
  const open = useCallback(() => void import("./Palette").then(setCode, () => undefined), []);
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      if (event.key !== "k" || !(event.ctrlKey || event.metaKey) || event.altKey) return;
      event.preventDefault();
      if (!document.querySelector("dialog:modal")) open();
    };
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, [open]);
  return (
    <>
      <button
        type="button"
        aria-haspopup="dialog"
        aria-keyshortcuts="Control+K Meta+K"
        onClick={open}
        className="flex shrink-0 items-center gap-2 rounded-lg border border-edge p-1.5 text-soft transition-colors hover:bg-card hover:text-ink md:-mb-2 md:px-2.25"
      >
        <Command size={15} strokeWidth={1.75} />
        <span className="max-md:sr-only">Commands</span>
        <kbd aria-hidden className="figure ml-auto text-muted max-md:hidden">
          {shortcut}
        </kbd>
      </button>
      {code && <code.Palette onClose={() => setCode(undefined)} />}
    </>
  );
}
