// Small projects for `umpire check` and `umpire audit`, with real runners on the PATH.

import { delimiter, join } from "node:path";
import { sandbox } from "../support/index.mjs";
import { tools } from "../support/sandbox.mjs";

export const PYTEST = ["--test", "python -m pytest -q"];
export const ADD = "def add(a, b):\n    return a + b\n";
export const TEST_ADD = "import calc\n\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n";
export const DOUBLE = `${ADD}\n\ndef double(n):\n    return n * 2\n`;
export const TEST_DOUBLE = `${TEST_ADD}\n\ndef test_double():\n    assert calc.double(4) == 8\n`;

export function withPytest(t) {
  const box = sandbox(t);
  box.env.PATH =
    join(tools, "runners-py", process.platform === "win32" ? "Scripts" : "bin") + delimiter + box.env.PATH;
  return box;
}

export const calculator = (t, more) =>
  withPytest(t).project({ "calc.py": ADD, "test_calc.py": TEST_ADD, ...more });

export function commit(project, message, files) {
  project.write(files);
  project.commit(message);
}

export const rules = (findings) => findings.map((finding) => finding.rule);
