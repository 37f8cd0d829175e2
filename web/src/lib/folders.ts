/** Gives each path a short name: that of its folder, with as many of those above it as tell it from the others. */
export function folderNames(paths: readonly string[]): Map<string, string> {
  const names = new Map<string, string>();
  let unnamed = [...new Set(paths)];
  for (let depth = 1; unnamed.length > 0; depth++) {
    const nameOf = (path: string) => path.split("/").slice(-depth).join("/");
    const uses = new Map<string, number>();
    for (const name of unnamed.map(nameOf)) uses.set(name, (uses.get(name) ?? 0) + 1);
    for (const path of unnamed) {
      const name = nameOf(path);
      if (name === path || (name !== "" && uses.get(name) === 1)) names.set(path, name);
    }
    unnamed = unnamed.filter((path) => !names.has(path));
  }
  return names;
}
