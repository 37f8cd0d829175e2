// Reads numbers as people type them, as internal/text/parse.go does for flags. What is no such number, or could be two, is NaN.

const exponents: Partial<Record<string, string>> = { k: "e3", m: "e6" };

function parseNumber(typed: string) {
  const text = typed
    .trim()
    .toLowerCase()
    .replace(/^(\d+(?=,\d\d?(?!\d))|0),/, "$1."); // a comma that cannot group thousands is a decimal one
  const [, whole = "", fraction = "", unit = ""] = /^([1-9]\d{0,2}(?:[,_'’\s]\d{3})+|\d*)(\.\d+)?\s?([km]|e[+-]?\d+)?$/.exec(text) ?? [];
  return { value: parseFloat(whole.replace(/\D/g, "") + fraction + (exponents[unit] ?? unit)), isDecimal: fraction !== "" && unit === "" };
}

/** Reads 20000, 20,000, 20 000, 20k or 1.5M, but not 20.000. */
export function parseCount(typed: string, minimum = 1): number {
  const { value, isDecimal } = parseNumber(typed);
  return Number.isSafeInteger(value) && value >= minimum && !isDecimal ? value : NaN;
}

/** Reads 2.50, $2.50, 2,50 or 1,500, but not 1.500. */
export function parseDollars(typed: string): number {
  const amount = typed.trim().replace(/^\$/, "");
  const { value } = parseNumber(amount);
  return value > 0 && Number.isFinite(value) && !/^[1-9]\d{0,2}\.\d\d0$/.test(amount) ? value : NaN;
}

/** Reads 90 or 90%. */
export const parsePercent = (typed: string) => (/^([1-9]\d?|100)\s?%?$/.test(typed.trim()) ? parseInt(typed, 10) : NaN);

/** Reads 90s, 10m or 1h 30m, and gives it as the API writes it. */
export function parseTimeSpan(typed: string): string | number {
  const text = typed.trim();
  return /^(\d+(\.\d+)?\s?(ms|[hms])\s?)+$/.test(text) && /[1-9]/.test(text) ? text.replace(/\s/g, "") : NaN;
}
