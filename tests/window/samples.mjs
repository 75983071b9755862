// A small project with a bug, and the ways to start a run in it.

export const TEST = "node --test";

export const total = (body) => `export function total(prices, discount) {
  const sum = prices.reduce((a, b) => a + b, 0);
  return ${body};
}
`;
export const STILL_WRONG = total("Math.trunc(sum * (1 - discount))");
export const FIXED = total("Math.round(sum * (1 - discount))");

export const testFile = (imports, ...tests) =>
  `import assert from "node:assert/strict";\nimport { test } from "node:test";\nimport ${imports};\n${tests
    .map(
      ([name, actual, expected]) =>
        `\ntest("${name}", () => {\n  assert.equal(${actual}, ${expected});\n});\n`,
    )
    .join("")}`;

export const PACKAGE = { "package.json": JSON.stringify({ type: "module", scripts: { test: TEST } }) };

export function invoiceTools(box, name = "invoice-tools") {
  const tests = testFile(
    '{ total } from "./total.js"',
    ["adds prices", "total([100, 250], 0)", 350],
    ["rounds a discount", "total([999], 0.25) + total([5], 0.1)", 754],
  );
  return box.project(
    { ...PACKAGE, "total.js": total("Math.floor(sum * (1 - discount))"), "total.test.js": tests },
    { name },
  );
}

/** Fills in the repair form for an agent that is given by its command, and starts the run. */
export async function startRepair(page, agent, task, { ticks = [], fields = {}, choices = {} } = {}) {
  await page.click("a", "+ New run");
  await page.click(".way", "Repair");
  await page.type(".repair [name=task]", task);
  await page.choose(".repair [name=agent]", "other");
  await page.type(".repair [name=agent-command]", agent.spec);
  await page.click(".repair summary", "More options");
  for (const label of ticks) await page.click(".repair .tick", label);
  for (const [name, value] of Object.entries(fields)) await page.type(`.repair [name=${name}]`, value);
  for (const [name, value] of Object.entries(choices)) await page.choose(`.repair [name=${name}]`, value);
  await page.click("button", "Start the repair");
  await page.find(".rally");
}

export function taskFile(id, title, fields = "") {
  return `---\nid: ${id}\nmodule: ${id.split(".")[0]}\npriority: 1\nstatus: pending\n${fields}---\n\n# ${title}\n\n## Acceptance Criteria\n1. It has a test\n`;
}

/** The files of a plan with this many tasks, a hundred to a module. */
export function planFiles(count) {
  const ids = Array.from({ length: count }, (_, n) => `m${Math.floor(n / 100)}.t${n}`);
  const file = (id) => `${id.replace(".", "/")}.md`;
  const tasks = Object.fromEntries(ids.map((id) => [id, { module: id.split(".")[0], filePath: file(id) }]));
  const files = ids.map((id, n) => [`.hermes-coding/tasks/${file(id)}`, taskFile(id, `Task ${n}`)]);
  return { ...Object.fromEntries(files), ".hermes-coding/tasks/index.json": JSON.stringify({ tasks }) };
}

export const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

/** Runs in the page. WebDriver cannot put an image on the clipboard. */
export function pasteImage(base64) {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(
    new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], "shot.png", {
      type: "image/png",
    }),
  );
  document
    .querySelector("[name=message]")
    .dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
}
