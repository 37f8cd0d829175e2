const plain = { text: "text-soft", bar: "bg-soft", tint: "" };
const high = { text: "text-warn", bar: "bg-amber", tint: "bg-amber/8" };
const critical = { text: "text-bad", bar: "bg-bad", tint: "bg-bad/8" };

export const isHigh = (percent = 0) => percent >= 80;

/** The colours of a quota or a context that is so many percent used. */
export const levelColors = (percent = 0) => (percent >= 95 ? critical : isHigh(percent) ? high : plain);
