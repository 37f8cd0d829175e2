import { useLayoutEffect } from "react";
import { currentVisit, useVisitCount } from "../lib/visits";

/** How long a page may take to get its data. */
const loadingMs = 5000;

/** Keeps the window at a position while the page grows, until the reader scrolls or clicks. Returns a function that lets go. */
function holdAt(top: number) {
  let reached = scrollY;
  const resizes = new ResizeObserver(() => {
    scrollTo(0, top);
    reached = scrollY;
  });
  const holding = new AbortController();
  const release = () => {
    holding.abort();
    resizes.disconnect();
    clearTimeout(deadline);
  };
  const deadline = setTimeout(release, loadingMs);
  const { signal } = holding;
  addEventListener("click", release, { signal, capture: true });
  addEventListener("scroll", () => scrollY !== reached && release(), { signal });
  resizes.observe(document.body);
  return release;
}

/** Shows a new page from its top, and one that the reader returns to as it was left. */
export function useWindowScroll() {
  const visitCount = useVisitCount();
  // Before the effects of a page, which may scroll to a part of it.
  useLayoutEffect(() => {
    const { scrollY: top, isReturn } = currentVisit();
    scrollTo(0, top);
    return isReturn && top > 0 ? holdAt(top) : undefined;
  }, [visitCount]);
}
