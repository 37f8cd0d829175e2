import { CircleAlert, Inbox, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError, causeOf } from "../api/client";
import { Button } from "./Button";

export function Loading() {
  return (
    <div role="status" aria-label="Loading" className="animate-pulse space-y-3 p-4">
      <div className="h-3.5 w-1/3 rounded bg-tint/6" />
      <div className="h-3.5 w-2/3 rounded bg-tint/6" />
      <div className="h-3.5 w-1/2 rounded bg-tint/6" />
    </div>
  );
}

interface EmptyProps {
  title: string;
  icon?: LucideIcon;
  /** The command that fills the page. */
  command?: string;
  children?: ReactNode;
}

export function Empty({ title, icon: Icon = Inbox, command, children }: EmptyProps) {
  return (
    <div className="flex flex-col items-center gap-1.5 px-4 py-10 text-center">
      <Icon size={20} strokeWidth={1.5} className="mb-1 text-muted" />
      <p className="font-medium">{title}</p>
      {children && <div className="max-w-md text-muted">{children}</div>}
      {command && <code className="mt-2 rounded-lg border bg-well px-3 py-1.5 text-xs text-soft wrap-anywhere">{command}</code>}
    </div>
  );
}

/** An error's cause and fix, beside the control that met it. */
export function ErrorNote({ error }: { error: Error | null }) {
  if (!error) return null;
  return (
    <p role="alert" className="text-bad wrap-anywhere">
      {causeOf(error)} {error instanceof ApiError && <span className="text-soft">{error.fix}</span>}
    </p>
  );
}

function ErrorState({ error, onRetry }: { error: Error; onRetry: () => void }) {
  return (
    <div className="flex flex-col items-center gap-3 px-4 py-10 text-center">
      <CircleAlert size={20} strokeWidth={1.5} className="text-bad" />
      <ErrorNote error={error} />
      <Button harmless onClick={onRetry}>Try again</Button>
    </div>
  );
}

interface LoadedProps<T> {
  query: { data: T | undefined; error: Error | null; refetch: () => unknown };
  children: (data: T) => ReactNode;
}

/** Shows a query's data, or that it is loading or has failed. Data stays in view when a refetch fails. */
export function Loaded<T>({ query: { data, error, refetch }, children }: LoadedProps<T>) {
  if (data === undefined) return error ? <ErrorState error={error} onRetry={() => void refetch()} /> : <Loading />;
  const isShownByShell = error instanceof ApiError && error.isDisconnected;
  return (
    <>
      {error && !isShownByShell && (
        <div className="px-4 py-2">
          <ErrorNote error={error} />
        </div>
      )}
      {children(data)}
    </>
  );
}
