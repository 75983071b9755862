// The few WebDriver commands that the window's tests need.

import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
const PATIENCE_MS = Number(process.env.UMPIRE_PATIENCE_SECONDS ?? 180) * 1000;

export const KEYS = {
  enter: "\uE007",
  escape: "\uE00C",
  tab: "\uE004",
  control: "\uE009",
  alt: "\uE00A",
  right: "\uE014",
  down: "\uE015",
};

/** Waits until `probe` gives something, and gives that. `explain` adds to the message when it never does. */
export async function until(what, probe, explain = () => "") {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const found = await probe();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.\n${await explain()}`);
    await sleep(150);
  }
}

async function request(method, url, body) {
  const response = await fetch(url, { method, body: body && JSON.stringify(body) });
  const { value } = await response.json();
  if (!response.ok) throw Object.assign(new Error(`${value.error}: ${value.message}`), { code: value.error });
  return value;
}

/** Runs in the page: the innermost visible matches of `selector` that hold `text`. */
function visible(selector, text) {
  const all = [...document.querySelectorAll(selector)].filter(
    (element) => element.getClientRects().length > 0 && element.textContent.includes(text),
  );
  return all.find((element) => element.textContent.trim() === text) ?? all[0] ?? null;
}

export class Page {
  #session;

  static async open(driverUrl, binary, args) {
    const capabilities = {
      alwaysMatch: { "webkitgtk:browserOptions": { binary, args }, timeouts: { script: PATIENCE_MS } },
    };
    const { sessionId } = await request("POST", `${driverUrl}/session`, { capabilities });
    const page = new Page();
    page.#session = `${driverUrl}/session/${sessionId}`;
    return page;
  }

  #post(path, body = {}) {
    return request("POST", this.#session + path, body);
  }

  /** Runs a function in the page and awaits it. It cannot see the test's variables, so pass them. */
  run(script, ...args) {
    return this.#post("/execute/sync", { script: `return (${script}).apply(null, arguments)`, args });
  }

  /** The page may draw an element anew between finding it and using it. */
  #until(what, probe) {
    const tolerant = () =>
      probe().catch((error) => {
        if (!/stale element|no such element|not interactable|click intercepted/.test(error.code)) throw error;
      });
    return until(
      what,
      tolerant,
      async () => `The window shows:\n${await this.run(() => document.body.textContent)}`,
    );
  }

  async has(selector, text = "") {
    return (await this.run(visible, selector, text)) !== null;
  }

  find(selector, text = "") {
    return this.#until(`${selector} "${text}"`, () => this.run(visible, selector, text));
  }

  gone(selector, text = "") {
    return this.#until(`${selector} "${text}" to go`, async () => !(await this.has(selector, text)));
  }

  texts(selector) {
    return this.run(
      (wanted) => [...document.querySelectorAll(wanted)].map((found) => found.textContent),
      selector,
    );
  }

  #use(selector, text, action) {
    return this.#until(`${selector} "${text}" to be usable`, async () => {
      await action(await this.find(selector, text));
      return true;
    });
  }

  click(selector, text = "") {
    return this.#use(selector, text, (element) => this.#post(`/element/${element[ELEMENT]}/click`));
  }

  /** A click whose button stays down until `meanwhile` is done. */
  async slowClick(selector, text, meanwhile) {
    const mouse = (...actions) =>
      this.#post("/actions", { actions: [{ type: "pointer", id: "mouse", actions }] });
    const origin = await this.find(selector, text);
    await mouse({ type: "pointerMove", origin, x: 0, y: 0 }, { type: "pointerDown", button: 0 });
    await meanwhile();
    await mouse({ type: "pointerUp", button: 0 });
  }

  /** Two clicks on one spot, too far apart to count as a double click. */
  async slowDoubleClick(selector, text) {
    await this.steady();
    const click = ["pointerDown", "pointerUp"].map((type) => ({ type, button: 0 }));
    const move = { type: "pointerMove", origin: await this.find(selector, text), x: 0, y: 0 };
    const actions = [move, ...click, { type: "pause", duration: 600 }, ...click];
    await this.#post("/actions", { actions: [{ type: "pointer", id: "mouse", actions }] });
  }

  /** Waits until cards and rows that have just moved take an answer again. A click waits by itself. */
  steady() {
    return this.gone("body.held");
  }

  /** Types after the text of a field. */
  append(selector, text) {
    return this.#use(selector, "", (element) => this.#post(`/element/${element[ELEMENT]}/value`, { text }));
  }

  /** Replaces the text of a field. */
  type(selector, text) {
    return this.#use(selector, "", async (element) => {
      await this.#post(`/element/${element[ELEMENT]}/clear`);
      await this.#post(`/element/${element[ELEMENT]}/value`, { text: text.replaceAll("\n", KEYS.enter) });
    });
  }

  async value(selector) {
    return this.run((element) => element.value, await this.find(selector));
  }

  async choose(selector, value) {
    await this.#until(`${selector} to offer ${value}`, () =>
      this.run(
        (wanted, chosen) => {
          const list = document.querySelector(wanted);
          if (![...(list?.options ?? [])].some((option) => option.value === chosen)) return false;
          list.value = chosen;
          return list.dispatchEvent(new Event("change", { bubbles: true }));
        },
        selector,
        value,
      ),
    );
  }

  /** Presses the keys together. */
  press(...keys) {
    const down = keys.map((value) => ({ type: "keyDown", value }));
    const up = keys.toReversed().map((value) => ({ type: "keyUp", value }));
    return this.#post("/actions", { actions: [{ type: "key", id: "keyboard", actions: [...down, ...up] }] });
  }

  resize(width, height) {
    return this.#post("/window/rect", { width, height });
  }

  reload() {
    return this.#post("/refresh");
  }

  async screenshot(file) {
    // The picture is of the last frame that reached the screen.
    for (let frame = 0; frame < 4; frame++)
      await this.run(() => new Promise((drawn) => requestAnimationFrame(drawn)));
    await writeFile(file, Buffer.from(await request("GET", `${this.#session}/screenshot`), "base64"));
  }

  close() {
    return request("DELETE", this.#session);
  }
}
