// From what is typed into a form to the fields of a request, and from a refusal back to the field at fault.
import { ApiError, explain } from "../api/client";
import { parseCount, parseDollars, parsePercent, parseTimeSpan } from "./numbers";

/** Text that the page cannot turn into a value for a field. Its message is the fix. */
export class UnreadableField extends Error {
  constructor(
    readonly field: string,
    fix: string,
  ) {
    super(fix);
  }
}

/** The field of the request that an error is about, or "". */
export const faultyField = (error: Error | null) => (error instanceof ApiError || error instanceof UnreadableField ? error.field : "");

/** An error's cause and fix, if a field is to blame for it. They stand under its label, so they need not name it. */
export function fieldError(error: Error | null, field: string): string | undefined {
  if (!error || faultyField(error) !== field) return undefined;
  const clauses = explain(error).split(": ");
  return clauses.map((clause) => (clause.startsWith(`${field} must`) ? `This${clause.slice(field.length)}` : clause)).join(": ");
}

/** The fields that hold an amount, by their names, which mean the same in every request. The first that fits counts. */
const amounts = [
  { name: /cost$/, parse: parseDollars, fix: "Give an amount above zero, such as 2.50 or 1500." },
  { name: /^max_quota$/, parse: parsePercent, fix: "Give a whole percentage from 1 to 100, such as 90." },
  { name: /timeout$/, parse: parseTimeSpan, fix: "Give a time above zero, with its unit, such as 90s, 10m or 1h30m." },
  { name: /retries$/, parse: (typed: string) => parseCount(typed, 0), fix: "Give a whole number, such as 0 or 3." },
  { name: /max_|^best_of$/, parse: (typed: string) => parseCount(typed), fix: "Give a whole number above zero, such as 3, 20000 or 20k." },
];

/** The value that a text gives a field: an amount, or else the text itself. It throws an UnreadableField. */
export function readField(field: string, typed: string): string | number {
  const amount = amounts.find(({ name }) => name.test(field));
  if (!amount) return typed.trim();
  const value = amount.parse(typed);
  if (Number.isNaN(value)) throw new UnreadableField(field, amount.fix);
  return value;
}

/** Sets a field of a request. One such as `limits.max_cost` is in an object of its own. */
export function setField(request: Record<string, unknown>, field: string, value: unknown) {
  const [outer = "", inner] = field.split(".");
  request[outer] = inner ? { ...(request[outer] as object | undefined), [inner]: value } : value;
}
