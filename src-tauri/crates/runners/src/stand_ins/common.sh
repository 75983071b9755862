# Shared by the stand-ins that Umpire puts first on PATH. Sets `real` to the program that was meant,
# and `plain_path` to PATH without the stand-ins.
here=${0%/*}
plain_path=
rest=$PATH:
while [ -n "$rest" ]; do
  folder=${rest%%:*}
  rest=${rest#*:}
  [ -e "$folder/.umpire-stand-ins" ] || plain_path=${plain_path:+$plain_path:}$folder
done
real=$(PATH=$plain_path; command -v "${0##*/}") || {
  echo "${0##*/}: command not found" >&2
  exit 127
}

# A runner that a test starts is that test's business.
is_outermost() {
  [ -d "${UMPIRE_SUITE-}" ] && [ -z "${UMPIRE_SUITE_INSIDE-}" ]
}

# Whether any failure is all that Umpire wants to know.
stops_early() {
  [ -e "$UMPIRE_SUITE/excused" ] && ! [ -s "$UMPIRE_SUITE/excused" ]
}

# Makes the folder `session` for what one runner leaves to be read.
open_session() {
  session=$(mktemp -d "$UMPIRE_SUITE/$1.XXXXXX") || exit
  pwd -P >"$session/cwd"
  PATH=$plain_path
  export PATH UMPIRE_SUITE_INSIDE="$1"
}

# record FILTER COMMAND...: keeps the command's output, shows it through FILTER and exits as it did.
record() {
  filter=$1
  shift
  { "$@" 2>&1; echo $? >"$session/status"; } | tee "$session/output" | $filter
  read -r status <"$session/status" || status=1
}

# A sed that takes any bytes, and passes each line on at once if it knows how.
live_sed() {
  if command -v stdbuf >/dev/null; then
    LC_ALL=C stdbuf -oL sed "$@"
  elif sed -l -e '' </dev/null 2>/dev/null; then
    LC_ALL=C sed -l "$@"
  else
    LC_ALL=C sed "$@"
  fi
}
