#!/bin/sh
# Runs `cargo test` and `cargo nextest run` to their end, and keeps what they print.
. "${0%/*}/../sh/common.sh"
is_outermost || exec "$real" "$@"

runner= previous=
for word; do
  case $previous:$word in
    --config:* | --color:* | -C:* | -Z:*) ;;
    nextest:run | nextest:r) runner=nextest; break ;;
    *:test | *:t) runner=cargo; break ;;
    *:nextest | *:[-+]*) ;;
    *) break ;;
  esac
  previous=$word
done
case " $* " in
  *" --no-run "* | *" --list "* | *" --help "* | *" -h "*) runner= ;;
esac
[ -n "$runner" ] || exec "$real" "$@"
open_session $runner

format=--message-format
if [ $runner = nextest ]; then
  format=--cargo-message-format
  "$real" nextest run --help 2>/dev/null | grep -q -e $format || format=
  cat >"$session/nextest.toml" <<TOML
[profile.default.junit]
path = '$session/junit.xml'
store-success-output = true
TOML
fi
case " $* " in *" $format"*) format= ;; esac

to_the_end=--no-fail-fast
if stops_early; then to_the_end=; fi

# The arguments are rotated through "$@", which is the only list that sh has.
part=command drop=
for word; do
  shift
  if [ -n "$drop" ]; then drop=; continue; fi
  case $part:$word in
    *:-q | *:--quiet | *:--format=terse | *:--fail-fast | options:--no-fail-fast) continue ;;
    options:--ff | options:--nff | options:--max-fail=*) continue ;;
    options:--max-fail) drop=1; continue ;;
    options:--) part=harness ;;
  esac
  set -- "$@" "$word"
  case $part:$word in
    command:test | command:t | command:run | command:r)
      part=options
      set -- "$@" $to_the_end ${format:+$format=json-render-diagnostics}
      [ $runner = cargo ] || set -- "$@" --tool-config-file "umpire:$session/nextest.toml"
      ;;
  esac
done

if [ -s "$UMPIRE_SUITE/only-rust" ]; then
  [ $part = harness ] || set -- "$@" --
  while read -r name; do set -- "$@" "$name"; done <"$UMPIRE_SUITE/only-rust"
  : >"$session/partial"
fi

export CARGO_TERM_QUIET=false CARGO_TERM_COLOR=never
if [ -z "${RUSTC_WORKSPACE_WRAPPER-}${LLVM_PROFILE_FILE-}" ]; then
  # Also when no coverage is wanted, so that all of Umpire's runs share one build.
  export RUSTC_WORKSPACE_WRAPPER="${here%/*}/sh/rustc" LLVM_PROFILE_FILE="$session/%m.profraw"
  if [ "${UMPIRE_SUITE_COVERAGE-}" = 1 ] && [ -z "${RUSTDOC-}" ]; then
    export RUSTDOC="${here%/*}/sh/rustdoc" UMPIRE_SUITE_DOCTESTS="$session"
  fi
fi

without_build_messages() {
  live_sed -e '/^{"reason":/d'
}
# Nextest passes cargo's messages on while cargo writes a status in pieces, so in one pipe their lines would mix.
keeping_messages_apart() {
  { { "$@" 2>&3; echo $? >"$session/code"; } | tee "$session/messages" | without_build_messages; } 3>&1
  read -r code <"$session/code" && return "$code"
}
# run_with FLAGS ARGUMENTS...: puts the flags after cargo's command.
run_with() {
  flags=$1
  shift
  for word; do
    shift
    set -- "$@" "$word"
    case $word in test | t | run | r) set -- "$@" $flags; flags= ;; esac
  done
  case ${format:+$runner} in
    nextest) record cat keeping_messages_apart "$real" "$@" ;;
    cargo) record without_build_messages "$real" "$@" ;;
    *) record cat "$real" "$@" ;;
  esac
}

# Only the wanted tests' targets are built. Choosing their packages too would change features, and rebuild more.
targets=
case " $* " in
  *" --lib "* | *" --doc "* | *" --all-targets "* | *" --bin"* | *" --example"* | *" --bench"*) ;;
  *" --test "* | *" --test="* | *" --tests "* | *" --archive-file"*) ;;
  *) while read -r target; do targets="$targets $target"; done <"$UMPIRE_SUITE/only-rust-targets" ;;
esac
run_with "$targets" "$@"
if [ -n "$targets" ] && [ "$status" != 0 ] &&
  grep -q -E '^error: (no (test|library) target|target .* requires the features)' "$session/output"; then
  run_with "" "$@"
fi
exit "$status"
