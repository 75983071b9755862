// A file of its own in the bundle, so that the window starts without it.

export { Lexer } from "marked";
