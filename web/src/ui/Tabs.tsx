import { Link } from "wouter";
import { returning } from "../lib/visits";

interface Props {
  label: string;
  tabs: readonly { label: string; href: string; current: boolean }[];
}

/** Links to the views of one page. Give each `href` by `asLeft`, and its view keeps its folds and filters. */
export function Tabs({ label, tabs }: Props) {
  return (
    <nav aria-label={label} className="mb-6 flex gap-5 border-b">
      {tabs.map((tab) => (
        <Link
          key={tab.label}
          href={tab.href}
          state={returning}
          aria-current={tab.current ? "page" : undefined}
          className="-mb-px border-b-2 border-transparent py-2 whitespace-nowrap text-muted transition-colors hover:text-ink aria-[current]:border-accent aria-[current]:text-ink"
        >
          {tab.label}
        </Link>
      ))}
    </nav>
  );
}
