import { ChevronRight, CircleX, Cpu, Info, type LucideIcon, MessageSquare, User, Wrench } from "lucide-react";
import { Link } from "wouter";
import type { Run, RunDetail, Step } from "../api/types";
import { cx } from "../lib/cx";
import { runName } from "../lib/runs";
import { dateTime, formatDuration, timeOfDay } from "../lib/time";
import { StatusChip, UsageFigures } from "../ui";
import { failureOf } from "./command";
import { StepDetail } from "./StepDetail";

interface StepStyle {
  name: string;
  icon: LucideIcon;
  color: string;
  text: string;
}

const note: StepStyle = { name: "Note", icon: Info, color: "text-muted", text: "text-soft" };

const styles: Partial<Record<string, StepStyle>> = {
  prompt: { name: "Prompt", icon: User, color: "text-accent", text: "font-medium" },
  message: { name: "Message", icon: MessageSquare, color: "text-soft", text: "" },
  tool: { name: "Tool", icon: Wrench, color: "text-info", text: "font-mono text-xs" },
  call: { name: "Model", icon: Cpu, color: "text-muted", text: "font-mono text-xs text-muted" },
};

interface Props {
  run: RunDetail;
  step: Step;
  hrefOf: (run: Run) => string;
  open: boolean;
  onToggle: () => void;
}

export function StepRow({ run, step, hrefOf, open, onToggle }: Props) {
  const style = styles[step.kind] ?? note;
  const Icon = step.failed ? CircleX : style.icon;
  const started = run.children.filter((child) => child.parent_step_id === step.id);
  return (
    <div data-step={step.kind} className={cx("@container", open && "bg-tint/2")}>
      <button
        type="button"
        aria-expanded={open}
        onClick={onToggle}
        className="flex h-8.5 w-full items-center gap-2.5 px-3 text-left hover:bg-card"
      >
        <ChevronRight size={12} className={cx("shrink-0 text-muted transition-transform", open && "rotate-90")} />
        <Icon size={14} className={cx("shrink-0", step.failed ? "text-bad" : style.color)} />
        <span className="w-13 shrink-0 text-xs text-muted @max-lg:sr-only">{style.name}</span>
        <span className={cx("min-w-0 flex-1 truncate", style.text)}>
          {step.label}
          {step.failed && <span className="ml-2 text-bad">{failureOf(step)}</span>}
        </span>
        {step.usage && <UsageFigures usage={step.usage} />}
        {step.ended_at && <span className="figure text-soft">{formatDuration(Date.parse(step.ended_at) - Date.parse(step.time))}</span>}
        <time dateTime={step.time} title={dateTime(step.time)} className="figure text-muted @max-lg:hidden">
          {timeOfDay(step.time)}
        </time>
      </button>
      {open && (
        <div className="space-y-3 px-3 pt-1 pb-3 @lg:pl-14.5">
          <StepDetail runId={run.id} step={step} />
        </div>
      )}
      {started.map((child) => (
        <Link key={child.id} href={hrefOf(child)} className="flex h-8 items-center gap-3 pr-3 pl-14.5 hover:bg-card @lg:pl-30">
          <StatusChip status={child.status} />
          <span className="min-w-0 flex-1 truncate text-soft">{runName(child)}</span>
          <span className="@max-lg:hidden">
            <UsageFigures usage={child.tree_usage} />
          </span>
        </Link>
      ))}
    </div>
  );
}
