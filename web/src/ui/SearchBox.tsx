import { Search } from "lucide-react";
import { useEffect, useEffectEvent, useState } from "react";

const debounceMs = 200;

interface Props {
  label: string;
  value: string;
  onChange: (value: string) => void;
  id?: string;
  autoFocus?: boolean;
}

/** Reports its text once typing pauses. */
export function SearchBox({ label, value, onChange, ...input }: Props) {
  const [draft, setDraft] = useState<string>();
  const commit = useEffectEvent((text: string) => {
    onChange(text);
    setDraft(undefined);
  });
  useEffect(() => {
    if (draft === undefined) return undefined;
    const timer = setTimeout(() => commit(draft), debounceMs);
    return () => clearTimeout(timer);
  }, [draft]);
  return (
    <div className="relative min-w-40 flex-1">
      <Search size={14} className="pointer-events-none absolute top-2.25 left-2.5 text-muted" />
      <input
        {...input}
        type="search"
        aria-label={label}
        placeholder={label}
        value={draft ?? value}
        onChange={(event) => setDraft(event.target.value)}
        className="control pl-8"
      />
    </div>
  );
}
