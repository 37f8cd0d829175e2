import type { ComponentProps } from "react";

export type Choice = string | { value: string; label: string };

interface Props extends Omit<ComponentProps<"select">, "onChange"> {
  /** What the empty value is called, if it can be chosen. */
  unset?: string;
  options: readonly Choice[];
  value: string;
  onChange: (value: string) => void;
}

/** Shows its value even if that is not among the options. */
export function Select({ unset, options, value, onChange, ...props }: Props) {
  const choices = [...new Set(options)].map((option) => (typeof option === "string" ? { value: option, label: option } : option));
  if (value && !choices.some((choice) => choice.value === value)) choices.push({ value, label: value });
  return (
    <select {...props} value={value} onChange={(event) => onChange(event.target.value)}>
      {unset && <option value="">{unset}</option>}
      {choices.map((choice) => (
        <option key={choice.value} value={choice.value}>
          {choice.label}
        </option>
      ))}
    </select>
  );
}
