import type { components, operations } from "./schema.gen";

export type Schemas = components["schemas"];

export type Answer = Schemas["Answer"];
export type Ask = Schemas["Ask"];
export type Check = Schemas["Check"];
export type Guard = Schemas["Guard"];
export type Host = Schemas["Host"];
export type Landing = Schemas["Landing"];
export type Quota = Schemas["Quota"];
export type Rule = Schemas["Rule"];
export type Run = Schemas["Run"];
export type RunDetail = Schemas["RunDetail"];
export type SessionGuard = Schemas["SessionGuard"];
export type Step = Schemas["Step"];
export type Team = Schemas["Team"];
export type Usage = Schemas["Usage"];
export type Waiting = Schemas["Waiting"];
export type Worktree = Schemas["Worktree"];

export type RunQuery = NonNullable<operations["listRuns"]["parameters"]["query"]>;
export type SearchQuery = NonNullable<operations["search"]["parameters"]["query"]>;
export type StatsQuery = NonNullable<operations["getStats"]["parameters"]["query"]>;
export type UsageQuery = NonNullable<operations["getUsage"]["parameters"]["query"]>;
