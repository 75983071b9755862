#!/bin/sh
# Cargo calls this in place of rustc for the workspace's own crates. It keeps what is built this way
# apart from the user's builds, and shares their dependencies and flags.
case " $* " in
  *" --target "* | *" -vV "* | *" --print"*) exec "$@" ;;
esac
# Nobody reads this run's backtraces, and copying debug information is much of the linker's work.
[ -e "${UMPIRE_SUITE-}/terse" ] && set -- "$@" -Cstrip=debuginfo
# Only the host's folder has programs. Looking there saves starting rustc twice.
for programs in "${1%/bin/rustc}"/lib/rustlib/*/bin; do
  for runtime in "${programs%/bin}"/lib/libprofiler_builtins-*; do
    [ -e "$runtime" ] && exec "$@" -Cinstrument-coverage
  done
done
for runtime in "$("$1" --print target-libdir)"/libprofiler_builtins-*; do
  [ -e "$runtime" ] && exec "$@" -Cinstrument-coverage
done
exec "$@"
