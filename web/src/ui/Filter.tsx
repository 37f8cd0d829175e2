interface Props {
  label: string;
  /** What the empty value is called. */
  all?: string;
  options: readonly (string | { value: string; label: string })[];
  /** Empty selects all. */
  value: string;
  onChange: (value: string) => void;
}

export function Filter({ label, all = `Any ${label.toLowerCase()}`, options, value, onChange }: Props) {
  const choices = options.map((option) => (typeof option === "string" ? { value: option, label: option } : option));
  if (value && !choices.some((choice) => choice.value === value)) choices.push({ value, label: value });
  return (
    <div className="max-w-full min-w-32 max-sm:grow sm:max-w-72">
      <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)} className="control field-sizing-content h-8 truncate">
        <option value="">{all}</option>
        {choices.map((choice) => (
          <option key={choice.value} value={choice.value}>
            {choice.label}
          </option>
        ))}
      </select>
    </div>
  );
}
