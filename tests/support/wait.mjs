import { setTimeout as sleep } from "node:timers/promises";

/** Gives the first truthy value of `check`. The limit is generous, since it only ends a test that has failed. */
export async function waitFor(check, what = String(check), limit = 180_000) {
  const deadline = Date.now() + limit;
  for (;;) {
    const value = await check();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await sleep(25);
  }
}
