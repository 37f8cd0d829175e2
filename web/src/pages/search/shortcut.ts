import { useEffect } from "react";
import { useLocation } from "wouter";

export const searchBoxId = "search-box";

/** A slash, where it is not being typed. */
function isShortcut({ key, ctrlKey, metaKey, target }: KeyboardEvent): boolean {
  return key === "/" && !ctrlKey && !metaKey && !(target instanceof Element && target.matches("input, textarea, select"));
}

/** Has a key lead to the search from every page. Call it once. */
export function useSearchShortcut() {
  const [, navigate] = useLocation();
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      if (!isShortcut(event) || document.querySelector("dialog:modal")) return;
      event.preventDefault();
      const box = document.getElementById(searchBoxId);
      if (box instanceof HTMLInputElement) {
        box.focus();
        box.select();
      } else {
        navigate("/search");
      }
    };
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, [navigate]);
}
