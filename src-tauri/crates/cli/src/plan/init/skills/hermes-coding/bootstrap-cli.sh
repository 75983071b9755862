#!/bin/sh
# Checks that the hermes-coding command is there. It installs nothing and uses no network.
if ! command -v hermes-coding >/dev/null 2>&1; then
  echo "hermes-coding is not on the PATH. It comes with Umpire; ask the user to install that." >&2
  false
fi
