#!/bin/sh
# Sends Claude Code back to work, once, when Umpire does not accept its uncommitted changes.

# Inside one of Umpire's own runs, the referee already judges every turn.
[ -z "${UMPIRE_RUN:-}" ] || exit 0
# The agent was sent back before; a second time could go on for ever.
if grep -q '"stop_hook_active" *: *true'; then exit 0; fi
cd "${CLAUDE_PROJECT_DIR:-.}" || exit 0
[ -n "$(git status --porcelain -- . ':!.hermes-coding' ':!collab_logs' 2>/dev/null)" ] || exit 0

umpire check repair >&2
case $? in
  0) exit 0 ;;
  10) exit 2 ;; # Claude Code reads standard error and goes on.
  *) exit 1 ;;  # The check could not be made; the user sees why.
esac
