// Edits of a URL's query, apart from the browser.

/** The most ids that a query lists under one name. A page that is open for days would otherwise outgrow its address. */
export const maxListed = 30;

/** Lists an id last under a name. The oldest make room. */
export function list(params: URLSearchParams, name: string, id: string) {
  params.append(name, id);
  for (const oldest of params.getAll(name).slice(0, -maxListed)) params.delete(name, oldest);
}

/** These tell of one arrival, such as by the link to an ask, and not of how a page is set. */
const transient = ["ask", "dialog", "was"];

/** What of a query holds for a later visit. */
export function lasting(query: string): string {
  const params = new URLSearchParams(query);
  if (!transient.some((name) => params.has(name))) return query;
  for (const name of transient) params.delete(name);
  return params.size > 0 ? `?${params.toString()}` : "";
}
