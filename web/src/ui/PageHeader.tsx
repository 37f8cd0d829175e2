import type { ReactNode } from "react";
import { useWaiting } from "../api/queries";
import { Breadcrumb, type Crumb } from "./Breadcrumb";
import { InvalidParams } from "./InvalidParams";

interface Props {
  title: string;
  crumbs?: readonly Crumb[];
  /** The line under the title. */
  children?: ReactNode;
  actions?: ReactNode;
}

/** Also names the browser's tab, after the count of what waits. */
export function PageHeader({ title, crumbs, children, actions }: Props) {
  const waiting = useWaiting().data?.length;
  return (
    <header className="mb-6 space-y-2">
      <title>{`${waiting ? `(${waiting}) ` : ""}${title} · covey`}</title>
      {crumbs && <Breadcrumb crumbs={crumbs} />}
      <div className="flex flex-wrap items-center justify-between gap-x-6 gap-y-2">
        <h1 className="line-clamp-2 min-w-0 font-serif text-3xl/tight wrap-anywhere md:text-4xl/tight">{title}</h1>
        {actions && <div className="flex max-w-full flex-wrap items-center gap-2">{actions}</div>}
      </div>
      {children && <div className="flex flex-wrap items-center gap-x-3 gap-y-1.5 text-muted">{children}</div>}
      <InvalidParams />
    </header>
  );
}
