import { Link } from "wouter";

export interface Crumb {
  label: string;
  href?: string;
}

/** The last crumb is the present page. */
export function Breadcrumb({ crumbs }: { crumbs: readonly Crumb[] }) {
  return (
    <nav aria-label="Breadcrumb">
      <ol className="flex flex-wrap items-center gap-x-2 text-muted">
        {crumbs.map(({ label, href }, i) => {
          const isLast = i === crumbs.length - 1;
          return (
            <li key={i} className="flex min-w-0 items-center gap-2">
              {i > 0 && <span aria-hidden>›</span>}
              {href && !isLast ? (
                <Link href={href} className="truncate py-0.5 transition-colors hover:text-ink">
                  {label}
                </Link>
              ) : (
                <span aria-current={isLast ? "page" : undefined} className="truncate aria-[current]:text-ink">
                  {label}
                </span>
              )}
            </li>
          );
        })}
      </ol>
    </nav>
  );
}
