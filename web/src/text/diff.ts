interface Segment {
  kind: "added" | "removed" | "hunk" | "plain";
  text: string;
}

const kinds: Partial<Record<string, Segment["kind"]>> = { "+": "added", "-": "removed", "@": "hunk" };

/** Splits a diff into segments of like lines. Any other text is one plain segment. */
export function diffSegments(text: string): Segment[] {
  if (!text.includes("\n+") && !text.includes("\n@@")) return [{ kind: "plain", text }];
  const found: Segment[] = [];
  for (const line of text.split(/(?<=\n)/)) {
    const kind = kinds[line.charAt(0)] ?? "plain";
    const last = found.at(-1);
    if (last?.kind === kind) last.text += line;
    else found.push({ kind, text: line });
  }
  return found;
}
