/** The tabs of Observability, by the last part of their address. */
export const views = { "": "Overview", runs: "Runs", timeline: "Timeline", prices: "Prices", audit: "Audit log" };
export type View = keyof typeof views;

export const viewNames = Object.keys(views) as View[];

export const viewPath = (view: View) => (view ? `/observability/${view}` : "/observability");
