import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import type { Locator, Page } from "playwright-core";
import { requireEnv } from "./browser";
import type { Relay } from "./relay";
import type { Visit } from "./visit";

/** What each scenario of the story works with. */
export interface Fixture extends Visit {
  relay: Relay;
}

export type Scenarios = Record<string, (fixture: Fixture) => Promise<void>>;

/** Asks the Go side to do something, such as letting the model go on. */
export async function trigger(name: string): Promise<void> {
  const response = await fetch(`${requireEnv("TRIGGER_URL")}/${name}`, { method: "POST" });
  assert.ok(response.ok, `there is no trigger ${name}`);
}

export const readSettings = () => readFile(requireEnv("SETTINGS"), "utf8");

/** Changes covey.json as an editor would. */
export async function editSettings(from: string, to: string): Promise<void> {
  const before = await readSettings();
  assert.ok(before.includes(from), `covey.json lacks ${from}:\n${before}`);
  await writeFile(requireEnv("SETTINGS"), before.replace(from, to));
}

export const button = (within: Page | Locator, name: string | RegExp) => within.getByRole("button", { name, exact: true });

export const link = (within: Page | Locator, name: string | RegExp) => within.getByRole("link", { name, exact: true });

export const field = (within: Page | Locator, label: string) => within.getByLabel(label, { exact: true });

export const card = (page: Page, name: string) => page.getByRole("article", { name, exact: true });

export const row = (page: Page, title: string) => page.locator("[data-run]").filter({ has: link(page, title) });

export const status = (within: Locator, name: string) => within.locator(`[data-status=${name}]`).first();

export const openPage = (page: Page, name: string) => page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();

export const openTab = (page: Page, name: string) => link(page.getByRole("navigation", { name: "Agent" }), name).click();

export async function openAgent(page: Page, name: string, tab: string): Promise<void> {
  await openPage(page, "Agents");
  await link(card(page, name), name).click();
  await openTab(page, tab);
}

export async function save(page: Page): Promise<void> {
  await button(page, "Save").click();
  await page.getByText("Saved", { exact: true }).waitFor();
}

export async function waitForValue(input: Locator, value: string): Promise<void> {
  await input.page().waitForFunction(([element, wanted]) => element.value === wanted, [await input.elementHandle(), value]);
}
