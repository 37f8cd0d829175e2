/** What is needed here of a node of Markdown's syntax tree. */
interface Node {
  type: string;
  value?: string;
  children?: Node[];
  position?: { start: { offset?: number }; end: { offset?: number } };
}

/** Between these, a pair of stars is part of a name, a path or a pattern: a*b*c, src/*.go and lib/*.go. */
const nameBefore = /[\p{L}\p{N}_./\\]$/u;
const nameAfter = /^[\p{L}\p{N}_/]|^\.\p{L}/u;
const nameInside = /^\*+[./]|[/\\]\*+$/;

const text = (value: string): Node => ({ type: "text", value });

/** A node that a plugin has cut out of a text has no position. */
const writtenAs = ({ position, children = [] }: Node, source: string) =>
  position ? source.slice(position.start.offset, position.end.offset) : children.map(({ value }) => value).join("");

/** A bare address, as in git@host.org:repo, or an index and a call, as in handlers[name](event). */
function isNoLink(link: Node, source: string): boolean {
  const start = link.position?.start.offset;
  return start === undefined || source[start] !== "[" || /[\p{L}\p{N}_\])]/u.test(source.charAt(start - 1));
}

function restore(node: Node, source: string): Node[] {
  if (node.type === "text" || node.type === "html") {
    return (node.value ?? "").split("\n").flatMap((line, i): Node[] => (i > 0 ? [{ type: "break" }, text(line)] : [text(line)]));
  }
  if (node.type === "link" && isNoLink(node, source)) return [text(writtenAs(node, source))];
  restoreChildren(node, source);
  if (node.type !== "emphasis" && node.type !== "strong") return [node];
  const [start = 0, end = 0] = [node.position?.start.offset, node.position?.end.offset];
  const mark = source.slice(start, start + (node.type === "strong" ? 2 : 1));
  const isName =
    mark.startsWith("_") ||
    nameBefore.test(source.slice(Math.max(start - 2, 0), start)) ||
    nameAfter.test(source.slice(end, end + 3)) ||
    nameInside.test(source.slice(start, end));
  return isName ? [text(mark), ...(node.children ?? []), text(mark)] : [node];
}

function restoreChildren(node: Node, source: string) {
  node.children &&= node.children.flatMap((child) => restore(child, source));
}

/**
 * A plugin for text about code, which models write without escapes. Every line break is kept, and so are
 * backslashes, entities, underscores, the stars in a name, and lines such as `[ERROR]: failed`.
 */
export function literal(this: { data: () => object }) {
  const settings: { micromarkExtensions?: object[] } = this.data();
  (settings.micromarkExtensions ??= []).push({ disable: { null: ["characterEscape", "characterReference", "definition", "gfmFootnoteDefinition"] } });
  return (tree: Node, file: { toString: () => string }) => restoreChildren(tree, file.toString());
}
