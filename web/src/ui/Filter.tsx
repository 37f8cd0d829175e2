import { type Choice, Select } from "./Select";

interface Props {
  label: string;
  /** What the empty value is called. */
  all?: string;
  options: readonly Choice[];
  /** Empty selects all. */
  value: string;
  onChange: (value: string) => void;
}

export function Filter({ label, all = `Any ${label.toLowerCase()}`, options, value, onChange }: Props) {
  return (
    <div className="max-w-full min-w-32 max-sm:grow sm:max-w-72">
      <Select aria-label={label} unset={all} options={options} value={value} onChange={onChange} className="control field-sizing-content h-8 truncate" />
    </div>
  );
}
