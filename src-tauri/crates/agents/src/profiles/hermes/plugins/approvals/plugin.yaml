name: umpire-approvals
version: "1"
description: Asks Umpire before each command. Does nothing unless Umpire started Hermes.
