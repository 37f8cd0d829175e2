/** The part of a time scale that is in view, in shares of the whole. */
export interface View {
  from: number;
  width: number;
}

export const whole: View = { from: 0, width: 1 };

/** Enough to see the seconds of a run that has lasted for days. */
export const narrowest = 2 ** -14;

const clamp = (value: number, least: number, most: number) => Math.min(Math.max(value, least), most);

/** Zooms on the middle of a view, or on the end of the scale that it touches. */
export function zoomed({ from, width: before }: View, factor: number): View {
  const width = clamp(before / factor, narrowest, 1);
  const anchor = from <= 0 ? 0 : from + before >= 1 ? 1 : 0.5;
  return { from: clamp(from + anchor * (before - width), 0, 1 - width), width };
}

/** Moves a view by some of its own widths. */
export const panned = ({ from, width }: View, by: number): View => ({ from: clamp(from + by * width, 0, 1 - width), width });
