// Answers an ask from a phone, and pages through a long trace. TestWebReachesAPhone in e2e/web_reach_test.go prepares the machine and runs this.
import assert from "node:assert/strict";
import { appendFile } from "node:fs/promises";
import type { Page } from "playwright-core";
import { phone, requireEnv, signInURL } from "./browser";
import { button, field, link } from "./fixture";
import { screenshot } from "./inspect";
import { visit } from "./visit";

const askLink = requireEnv("LINK");
const tunnelSignIn = requireEnv("TUNNEL_SIGN_IN_URL");
const session = requireEnv("LONG_RUN");

const askCard = (page: Page) => page.getByRole("article", { name: /touch shipped/ });
const signedOut = (page: Page) => page.getByText("This browser is not signed in").waitFor();

/** Follows a link from a page of another site, as from a chat. */
async function tap(page: Page, href: string) {
  await page.goto(`data:text/html,<a href="${encodeURIComponent(href)}">Open</a>`);
  await link(page, "Open").click();
}

await visit(
  async ({ page, inspect }) => {
    // A phone has a tab of its own, in which the refusals are no errors.
    const tab = await page.context().newPage();
    await tab.setViewportSize(phone);
    const signOut = () => page.context().clearCookies({ domain: "localhost" });

    await tap(tab, askLink);
    await signedOut(tab);
    await screenshot(tab, "sign-in-390");
    await field(tab, "Sign-in address").fill(tunnelSignIn);
    await button(tab, "Sign in").click();
    await askCard(tab).waitFor();
    assert.equal(tab.url(), askLink);

    // Signing in from another tab.
    await signOut();
    await tap(tab, askLink);
    await signedOut(tab);
    await page.context().request.get(tunnelSignIn);
    await askCard(tab).waitFor();

    // Signed in, on loopback and through the tunnel.
    for (const href of [`${signInURL.origin}/${new URL(askLink).search}`, askLink]) {
      await tap(tab, href);
      await askCard(tab).waitFor();
      assert.equal(tab.url(), href);
    }
    await screenshot(tab, "ask-390");
    await button(askCard(tab), "Allow").click();
    await tab.getByText("Shipped.").first().waitFor(); // only an event can bring it
    await tab.close();

    let stepsFetched = 0;
    await page.route("**/trace?*", async (route) => {
      stepsFetched += Number(new URL(route.request().url()).searchParams.get("limit"));
      await route.continue();
    });
    const steps = page.getByRole("group", { name: "Steps", exact: true });
    const inView = async (label: string) => {
      const row = await steps.getByText(label).elementHandle();
      const list = await steps.elementHandle();
      await page.waitForFunction(([row, list]) => {
        const [inner, outer] = [row.getBoundingClientRect(), list.getBoundingClientRect()];
        return inner.top >= outer.top && inner.bottom <= outer.bottom;
      }, [row, list]);
    };

    await page.goto(`/runs/${session}?step=read-750`);
    await inView("Read part750.go");
    await page.getByRole("group", { name: "Output" }).getByText("the end of part 750.").waitFor();
    await page.getByText("2,001 steps").waitFor();
    await inspect("long-trace");
    assert.ok(stepsFetched < 500, `opening fetched ${String(stepsFetched)} steps`);
    await steps.getByRole("button", { expanded: true }).click();

    await button(page, "errors").click();
    await page.getByText("10 of 2,001 steps").waitFor();
    await steps.getByText("Read part100.go").waitFor();
    await button(page, "all").click();
    await field(page, "Find in steps").fill("END OF PART 333.");
    await page.getByText("1 of 2,001 steps").waitFor();
    await steps.getByText("Read part333.go").waitFor();

    await page.goto(`/runs/${session}`);
    await steps.press("End");
    await inView("Read part1000.go");
    stepsFetched = 0;
    const message = { role: "user", content: "One more" };
    const line = { type: "user", uuid: "more", sessionId: session, cwd: "/src/shop", timestamp: new Date().toISOString(), message };
    await appendFile(requireEnv("TRANSCRIPT"), `${JSON.stringify(line)}\n`);
    await page.getByText("2,002 steps").waitFor();
    await steps.getByText("One more").waitFor();
    assert.ok(stepsFetched < 1000, `a new step fetched ${String(stepsFetched)} steps`);
  },
  { ignoreHTTPSErrors: true },
);
