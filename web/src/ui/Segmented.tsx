interface Props<T> {
  label: string;
  options: readonly T[];
  value: T;
  onChange: (value: T) => void;
}

export function Segmented<T extends string>({ label, options, value, onChange }: Props<T>) {
  return (
    <div role="group" aria-label={label} className="inline-flex flex-wrap rounded-lg border bg-card p-0.5">
      {options.map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
          className="h-6.5 rounded-md px-2.5 text-xs whitespace-nowrap text-muted transition-colors first-letter:uppercase hover:text-ink aria-pressed:bg-edge aria-pressed:text-ink"
        >
          {option}
        </button>
      ))}
    </div>
  );
}
