import { type InvalidParam, useInvalidParams } from "../lib/invalid";
import { useParam } from "../lib/url";
import { Button } from "./Button";

/** Names each value in the URL that the page ignores. */
export function InvalidParams() {
  const byName = new Map(useInvalidParams().map((param) => [param.name, param]));
  return [...byName.values()].map((param) => <Notice key={param.name} {...param} />);
}

function Notice({ name, value, expected }: InvalidParam) {
  const [, set] = useParam(name);
  return (
    <div role="alert" className="flex items-center gap-3 rounded-xl border border-amber/50 bg-amber/8 py-2 pr-2 pl-4">
      <p className="min-w-0 flex-1 wrap-anywhere">
        <span className="font-medium text-warn">
          The address has {name} = “{value}”, which is ignored.
        </span>{" "}
        <span className="text-soft">It must be {expected}.</span>
      </p>
      <Button harmless aria-label={`Clear ${name}`} onClick={() => set("")}>
        Clear
      </Button>
    </div>
  );
}
