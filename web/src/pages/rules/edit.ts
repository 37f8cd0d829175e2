import { api, unwrap } from "../../api/client";
import { useAction } from "../../api/queries";
import type { Schemas } from "../../api/types";

export const useRuleEdit = () => useAction((body: Schemas["RuleEdit"]) => unwrap(api.PATCH("/api/v1/rules", { body })));
