import type { Step } from "../api/types";

/** Whether covey itself ran the step: a check, a set-up or a workflow's command. Such a step holds all that is kept of its output. */
export const isOwnCommand = ({ tool = "" }: Step) => ["check", "setup", "command"].includes(tool);

/** Why a step failed. A command of covey's own says so on the first line, above its output. */
export const failureOf = (step: Step) => (isOwnCommand(step) ? step.output?.split("\n", 1)[0] : step.output) || "failed";
