# Shared by the scripts that Umpire puts first on PATH. Sets `real` to the program that was meant,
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
