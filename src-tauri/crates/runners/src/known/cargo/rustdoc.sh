#!/bin/sh
# Cargo calls this in place of rustdoc, which deletes each doctest's program after running it. Code
# that only a doctest runs can be read from the profile only against that program.
if [ "${1-}" = --keep ]; then
  shift
  ln "$1" "$UMPIRE_SUITE_DOCTESTS/$$.doctest" 2>/dev/null || cp "$1" "$UMPIRE_SUITE_DOCTESTS/$$.doctest"
  exec "$@"
fi
case " $* " in
  *" --target "* | *" --test-runtool"*) ;;
  *" --test "*)
    if rustdoc --test-runtool true --version >/dev/null 2>&1; then
      exec rustdoc "$@" -Cinstrument-coverage -Cstrip=symbols --test-runtool "$0" --test-runtool-arg --keep
    fi
    ;;
esac
exec rustdoc "$@"
