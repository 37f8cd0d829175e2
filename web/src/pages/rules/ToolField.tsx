import { Field, Select } from "../../ui";
import { type Tool, tools } from "./tools";

export function ToolField({ value, onChange }: { value: Tool; onChange: (tool: Tool) => void }) {
  return (
    <Field label="Tool">
      {(control) => <Select {...control} options={Object.keys(tools)} value={value} onChange={(tool) => onChange(tool as Tool)} />}
    </Field>
  );
}
