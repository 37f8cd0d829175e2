import { useQuery } from "@tanstack/react-query";
import { Coins, Download } from "lucide-react";
import { api, unwrap } from "../../api/client";
import { useAction } from "../../api/queries";
import type { Schemas } from "../../api/types";
import { estimateMark, plural } from "../../lib/figures";
import { Badge, Button, Card, Cost, Empty, ErrorNote, Loaded, Section } from "../../ui";

type Price = Schemas["Price"];

const rateNames = [
  ["input", "Input"],
  ["output", "Output"],
  ["cache_read", "Cache read"],
  ["cache_write", "Cache write"],
  ["cache_write_1h", "For 1 hour"],
] as const;

const sourceNames: Record<Price["source"], string> = {
  user: "your settings",
  harness: "the harness's own figure",
  fetched: "fetched table",
  cached: "cached table",
  "built-in": "built-in table",
  estimate: "estimated",
  none: "no price",
};

export function Prices() {
  // The list takes a pass over the whole ledger, so it is fetched at each visit, and not at each event.
  const prices = useQuery({ queryKey: ["prices"], queryFn: () => unwrap(api.GET("/api/v1/prices")), staleTime: 0 });
  const update = useAction(() => unwrap(api.POST("/api/v1/prices/update", { body: {} })));
  return (
    <div className="space-y-7">
      <Section title="Models in use" aside="Dollars per million tokens, at standard speed">
        <Card>
          <Loaded query={prices}>{({ models }) => <Models models={models} />}</Loaded>
        </Card>
      </Section>
      <Section
        title="Price tables"
        aside={
          <Button icon={Download} busy={update.isPending} className="text-ink" onClick={() => update.mutate()}>
            Update prices
          </Button>
        }
      >
        <ErrorNote error={update.error} />
        {update.isSuccess && <p role="status">The prices are updated, and history is repriced.</p>}
        <Card>
          <Loaded query={prices}>{({ tables }) => <Tables tables={tables} />}</Loaded>
        </Card>
        <p className="text-xs text-muted">
          Each table beats those below it. An update downloads one from models.dev, or from your “prices_url”; covey never does that by itself.
        </p>
      </Section>
    </div>
  );
}

function Models({ models }: { models: Price[] }) {
  if (models.length === 0) return <Empty icon={Coins} title="No model has been called yet" command={'covey run "review auth"'} />;
  return (
    <>
      <div role="group" aria-label="Rates by model" tabIndex={0} className="overflow-x-auto px-2 pb-2">
        <table className="w-full text-right whitespace-nowrap">
          <thead className="text-xs text-muted">
            <tr className="h-9 *:px-2 *:font-normal">
              <th className="text-left">Model</th>
              <th className="text-left">Source</th>
              {rateNames.map(([rate, name]) => (
                <th key={rate}>{name}</th>
              ))}
              <th>Spent</th>
            </tr>
          </thead>
          <tbody>
            {models.map((price) => (
              <ModelRow key={price.model} price={price} />
            ))}
          </tbody>
        </table>
      </div>
      {models.some(({ usage }) => usage.unpriced_calls > 0) && (
        <p className="border-t px-4 py-2 text-xs text-soft">For what has no price, update the prices, or add it to “prices” in covey.json.</p>
      )}
    </>
  );
}

function ModelRow({ price }: { price: Price }) {
  const { model, source, rates, estimated_from: relative, reported_calls: reported } = price;
  return (
    <tr className="h-8 *:px-2">
      <td title={model} className="max-w-72 truncate text-left">
        {model || "unknown"}
      </td>
      <td className="text-left">
        <Badge tone={source === "estimate" || source === "none" ? "warn" : "plain"}>
          {sourceNames[source] + (relative ? ` as ${relative}` : "")}
        </Badge>
        {source !== "harness" && reported > 0 && <p className="text-xs text-muted">the harness's figure for {plural(reported, "call")}</p>}
      </td>
      {rateNames.map(([rate]) => (
        <td key={rate} className="figure text-soft">
          {rates ? estimateMark(source === "estimate") + String(rates[rate]) : "–"}
        </td>
      ))}
      <td className="figure">
        <Cost usage={price.usage} />
      </td>
    </tr>
  );
}

function Tables({ tables }: { tables: Schemas["PriceTable"][] }) {
  return (
    <ol className="divide-y">
      {tables.map(({ source, path, date, models, problem }) => (
        <li key={path ?? source} className="flex flex-wrap items-baseline gap-x-4 gap-y-1 px-4 py-2">
          <span className="w-28 first-letter:uppercase">{sourceNames[source]}</span>
          <span className="text-soft">
            {plural(models, "model")}, of <time dateTime={date}>{date.slice(0, "2000-01-01".length)}</time>
          </span>
          <span className="font-mono text-xs text-muted wrap-anywhere">{path}</span>
          {problem && <span className="w-full text-warn wrap-anywhere">That file cannot be used: {problem}</span>}
        </li>
      ))}
    </ol>
  );
}
