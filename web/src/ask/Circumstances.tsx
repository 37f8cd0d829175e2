import { FolderOutput, ShieldAlert } from "lucide-react";
import type { Ask } from "../api/types";

/** What decides a call's effect, and its command or diff does not tell. */
export function Circumstances({ input: { elsewhere, caveats = [] } = {} }: Pick<Ask, "input">) {
  const phrases = [...(elsewhere ? [{ Icon: FolderOutput, text: elsewhere }] : []), ...caveats.map((text) => ({ Icon: ShieldAlert, text }))];
  if (phrases.length === 0) return null;
  return (
    <ul aria-label="Circumstances" className="space-y-1 font-medium text-warn">
      {phrases.map(({ Icon, text }) => (
        <li key={text} className="flex gap-2">
          <Icon size={14} className="mt-0.75 shrink-0" />
          <span className="min-w-0 wrap-anywhere first-letter:uppercase">{text}</span>
        </li>
      ))}
    </ul>
  );
}
