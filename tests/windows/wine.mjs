import { join } from "node:path";

/** A path as a program under Wine knows it. */
export const onDrive = (path) => `Z:${path.replaceAll("/", "\\")}`;
export const program = (name) => join(process.env.UMPIRE_BIN, `${name}.exe`);
