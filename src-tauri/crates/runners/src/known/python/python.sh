#!/bin/sh
# Puts Umpire's hook back on PYTHONPATH, which a Makefile may have replaced.
. "${0%/*}/../sh/common.sh"
hook=${here%/*}/python
case ${PYTHONPATH-} in
  "$hook" | "$hook":*) ;;
  *) export PYTHONPATH="$hook${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
# A version manager's own stand-in searches PATH again, and must not find this one.
case $real in */shims/*) PATH=$plain_path ;; esac
exec "$real" "$@"
