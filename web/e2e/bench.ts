// Measures the web UI for e2e/bench/web.go, and prints the figures as JSON.
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import type { Page, Request } from "playwright-core";
import { launch, newPage, requireEnv, signInURL } from "./browser";
import { waitForRender } from "./inspect";

const longRun = `/runs/${requireEnv("LONG_RUN")}`;
const lateStep = `${longRun}?step=${encodeURIComponent(requireEnv("LATE_STEP"))}`;

const pages = {
  Now: "/",
  Agents: "/agents",
  "Agent's runs": "/agents/-/claude",
  "Agent's team": "/agents/lead/team",
  Observability: "/observability",
  "Spend by session": "/observability?by=session&period=all",
  "Runs table": "/observability/runs",
  Timeline: "/observability/timeline",
  "Audit log": "/observability/audit",
  Run: longRun,
  "Run's errors": `${longRun}?steps=errors`,
};

const percentile = (samples: number[], p: number) => samples.toSorted((a, b) => a - b)[Math.ceil((samples.length * p) / 100) - 1];

async function sample(times: number, action: () => Promise<unknown>): Promise<number[]> {
  const samples = [];
  while (samples.length < times) {
    const start = performance.now();
    await action();
    samples.push(performance.now() - start);
  }
  return samples;
}

/** Opens a page, and returns the addresses of one kind that it loads. */
async function loadedBy(page: Page, path: string, kind: "script" | "fetch"): Promise<string[]> {
  const urls = new Set<string>();
  const note = (request: Request) => request.resourceType() === kind && urls.add(request.url());
  page.on("request", note);
  await page.goto(path);
  await waitForRender(page);
  page.off("request", note);
  await page.goto("about:blank");
  assert.ok(urls.size > 0, `${path} loads no ${kind}`);
  return [...urls];
}

const browser = await launch();
try {
  const page = await newPage(browser);
  const scripts = await loadedBy(page, signInURL.href, "script");
  const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join("; ");
  const download = async (url: string) => {
    const response = await fetch(url, { headers: { cookie } });
    assert.ok(response.ok, `${url} answers ${response.status}`);
    return response.arrayBuffer();
  };

  let scriptBytes = 0;
  for (const url of scripts) scriptBytes += gzipSync(await download(url)).length;

  const opening = (path: string, selector: string) => async () => {
    await page.goto(path, { waitUntil: "commit" });
    await page.waitForFunction((selector) => document.querySelector(selector), selector);
  };
  // First of all, since the daemon then has the trace in its cache.
  const [coldTraceMS] = await sample(1, opening(longRun, "[data-step]"));
  const traceMS = percentile(await sample(5, opening(longRun, "[data-step]")), 50);
  const lateStepMS = percentile(await sample(5, opening(lateStep, "[data-step] [aria-expanded=true]")), 50);

  const figures = [];
  for (const [name, path] of Object.entries(pages)) {
    const calls = [];
    for (const url of await loadedBy(page, path, "fetch")) {
      calls.push({ name, slowestCall: new URL(url).pathname, p95MS: percentile(await sample(20, () => download(url)), 95) });
    }
    figures.push(calls.toSorted((a, b) => b.p95MS - a.p95MS)[0]);
  }

  console.log(JSON.stringify({ pages: figures, coldTraceMS, traceMS, lateStepMS, scriptBytes }));
} finally {
  await browser.close();
}
