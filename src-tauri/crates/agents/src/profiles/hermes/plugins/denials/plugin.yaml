name: umpire-denials
version: "1"
description: Shows Umpire each tool call, so that its deny rules hold.
# Hermes loads a bundled plugin of this kind without being told to in its configuration.
kind: backend
