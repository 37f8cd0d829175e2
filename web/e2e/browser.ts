import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";

const flags = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"];

export const desktop = { width: 1440, height: 980 };
export const phone = { width: 390, height: 844 };

/** Reads a variable that the Go side sets. */
export function requireEnv(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set: run this script with \`go test ./e2e -run Web\` or \`make bench\``);
  return value;
}

export const signInURL = new URL(requireEnv("SIGN_IN_URL"));

export function launch(): Promise<Browser> {
  return chromium.launch({ executablePath: requireEnv("CHROMIUM"), args: flags });
}

export async function newPage(browser: Browser, options: BrowserContextOptions = {}): Promise<Page> {
  const context = await browser.newContext({
    baseURL: signInURL.origin,
    viewport: desktop,
    reducedMotion: "reduce",
    colorScheme: "dark",
    ...options,
  });
  context.setDefaultTimeout(30_000);
  return context.newPage();
}
