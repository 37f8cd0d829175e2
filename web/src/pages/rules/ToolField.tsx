import { Field } from "../../ui";
import { type Tool, tools } from "./tools";

export function ToolField({ value, onChange }: { value: Tool; onChange: (tool: Tool) => void }) {
  return (
    <Field label="Tool">
      {(control) => (
        <select {...control} value={value} onChange={(event) => onChange(event.target.value as Tool)}>
          {Object.keys(tools).map((tool) => (
            <option key={tool}>{tool}</option>
          ))}
        </select>
      )}
    </Field>
  );
}
