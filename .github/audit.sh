#!/usr/bin/env bash
# The last step of action.yml. Its inputs come as variables, so that none is read as a command.
set -euo pipefail

if [ -z "${BASE:-}" ] || [ -z "${HEAD:-}" ]; then
  echo "::error::Umpire audits pull requests. Run it on the pull_request event."
  exit 2
fi

depth=
[ "$(git rev-parse --is-shallow-repository)" = false ] || depth=--unshallow
git fetch --quiet --no-tags $depth origin "$BASE" "$HEAD" "+refs/umpire-approvals/*:refs/umpire-approvals/*"

summary=$(mktemp)
arguments=("$BASE..$HEAD" --markdown "$summary")
[ -z "${TEST:-}" ] || arguments+=(--test="$TEST")
[ "${ALLOW_APPROVED:-}" != true ] || arguments+=(--allow-approved)

# The runner would obey a line of a commit or a test that starts with `::`.
token=$RANDOM$RANDOM$RANDOM
echo "::stop-commands::$token"
status=0
umpire audit "${arguments[@]}" || status=$?
echo "::$token::"

cat "$summary" >>"$GITHUB_STEP_SUMMARY"
echo "exit-code=$status" >>"$GITHUB_OUTPUT"
[ "$status" != 11 ] || [ "${FAIL_ON_REVIEW:-}" = true ] || status=0
exit "$status"
