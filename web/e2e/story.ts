// Runs every scenario in turn, in one tab. TestWeb in e2e/web_test.go prepares the machine and runs this.
import { signInURL } from "./browser";
import { daily } from "./daily";
import { delegating } from "./delegating";
import { editing } from "./editing";
import { startRelay } from "./relay";
import { steering } from "./steering";
import { visit } from "./visit";
import { watching } from "./watching";

const relay = await startRelay(signInURL);
try {
  await visit(
    async (fixture) => {
      for (const [name, run] of Object.entries({ ...delegating, ...watching, ...daily, ...editing, ...steering })) {
        console.log(`${(performance.now() / 1000).toFixed(1)}s ${name}`);
        await run({ ...fixture, relay });
      }
    },
    { proxy: { server: relay.url } },
  );
} finally {
  relay.close();
}
