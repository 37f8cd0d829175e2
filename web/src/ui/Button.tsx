import { LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { cx } from "../lib/cx";

const variants = {
  primary: "border-transparent bg-accent text-on-bright enabled:hover:brightness-110",
  secondary: "border-edge bg-field enabled:hover:bg-tint/10",
  ghost: "border-transparent text-soft enabled:hover:bg-tint/8 enabled:hover:text-ink",
  danger: "border-bad/30 bg-bad/10 text-bad enabled:hover:bg-bad/15",
};

/** A button with one of these only shows or hides something. */
const viewStates = ["aria-expanded", "aria-pressed", "aria-haspopup"];

interface Props extends ComponentProps<"button"> {
  variant?: keyof typeof variants;
  icon?: LucideIcon;
  busy?: boolean;
  /** It changes only the view, as a zoom or a toggle does, and so takes every click. Any other is kept steady: see steady.ts. */
  harmless?: boolean;
}

export function Button({ variant = "secondary", icon, busy = false, harmless = false, disabled, className, children, ...props }: Props) {
  const Icon = busy ? LoaderCircle : icon;
  const acts = !harmless && !viewStates.some((state) => state in props);
  return (
    <button
      type="button"
      data-acts={acts || undefined}
      disabled={busy || disabled}
      className={cx(
        "inline-flex min-h-8 max-w-full shrink-0 items-center justify-center gap-1.5 rounded-lg border py-1 font-medium outline-offset-2 transition disabled:opacity-50",
        children ? "px-3" : "w-8",
        variants[variant],
        className,
      )}
      {...props}
    >
      {Icon && <Icon size={14} className={cx("shrink-0", busy && "animate-spin")} />}
      {children}
    </button>
  );
}

interface ConfirmProps extends Omit<Props, "onClick"> {
  question: string;
  onConfirm: () => void;
  confirmVariant?: Props["variant"];
}

/** A button that asks a question in its own place before it acts. */
export function ConfirmButton({ question, onConfirm, confirmVariant = "danger", ...props }: ConfirmProps) {
  const [stage, setStage] = useState<"fresh" | "asking" | "asked">("fresh");
  if (stage !== "asking") return <Button {...props} autoFocus={stage === "asked"} onClick={() => setStage("asking")} />;
  return (
    <span
      role="group"
      aria-label={question}
      className="inline-flex flex-wrap items-center gap-2"
      onKeyDown={(event) => {
        if (event.key === "Escape") setStage("asked");
      }}
    >
      <span className="text-soft wrap-anywhere">{question}</span>
      <Button
        variant={confirmVariant}
        onClick={() => {
          setStage("asked");
          onConfirm();
        }}
      >
        Confirm
      </Button>
      <Button variant="ghost" harmless autoFocus onClick={() => setStage("asked")}>
        Back
      </Button>
    </span>
  );
}
