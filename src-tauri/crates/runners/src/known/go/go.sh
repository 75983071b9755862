#!/bin/sh
# Runs `go test` afresh and to its end, and keeps its JSON events. GOFLAGS would reach `go list` too,
# and lose to the command line.
. "${0%/*}/../sh/common.sh"
is_outermost || exec "$real" "$@"
if [ "${1-}" = -C ] && [ "${3-}" = test ]; then
  cd "$2" || exit
  shift 2
fi
[ "${1-}" = test ] || exec "$real" "$@"
case " $* " in *" -c "* | *" -list"* | *" -fuzz"* | *" -n "* | *" -h "*) exec "$real" "$@" ;; esac
shift
open_session go
"$real" list -m -f '{{.Path}} {{.Dir}}' >"$session/modules" 2>/dev/null

filter=as_text their_profile= previous= chooses_tests= chooses_packages=
for word in ${GOFLAGS-} "$@"; do
  case $previous in -coverprofile | --coverprofile) their_profile=$word ;; esac
  case ${word#-} in
    json | -json) filter=cat ;;
    coverprofile=* | -coverprofile=*) their_profile=${word#*=} ;;
    coverpkg* | -coverpkg*) chooses_packages=1 ;;
    run | -run | run=* | -run=*) chooses_tests=1 ;;
  esac
  previous=$word
done
for word; do
  shift
  case $word in -failfast | --failfast | -failfast=* | --failfast=*) ;; *) set -- "$@" "$word" ;; esac
done

if [ "${UMPIRE_SUITE_COVERAGE-}" = 1 ] && [ -s "$session/modules" ]; then
  packages=
  while read -r module _; do packages=${packages:+$packages,}$module/...; done <"$session/modules"
  [ -n "$chooses_packages" ] || set -- "-coverpkg=$packages" "$@"
  [ -n "$their_profile" ] || set -- "-coverprofile=$session/profile" "$@"
fi
# The wanted packages that `./...` stands for. Nothing if one of them is not plainly among those.
wanted_packages() {
  read -r top <"$session/cwd"
  list=
  while read -r scope; do
    folder=$UMPIRE_SUITE_WORKSPACE/$scope
    case ${folder%/.}/ in "$top"/*) folder=.${folder#"$top"} ;; *) continue ;; esac
    case $folder in *[!A-Za-z0-9_./-]*) return ;; esac
    set -- "$folder"/*_test.go
    [ -e "$1" ] || return
    list="$list $folder"
    folder=${folder%/.}
    while [ "$folder" != . ]; do
      [ -e "$folder/go.mod" ] && return
      folder=${folder%/*}
    done
  done <"$UMPIRE_SUITE/only-go-packages"
  echo "$list"
}
if [ -s "$UMPIRE_SUITE/only-go" ] && [ -z "$chooses_tests" ]; then
  set -- "-run=^($(paste -s -d '|' "$UMPIRE_SUITE/only-go"))\$" "$@"
  : >"$session/partial"
  # Go links a program for each package, even if no test of it is chosen.
  wanted=$(wanted_packages)
  for word; do
    shift
    case $previous:$word:$wanted in
      -coverpkg:* | --coverpkg:*) set -- "$@" "$word" ;;
      *:./...:?*) set -- "$@" $wanted ;;
      *) set -- "$@" "$word" ;;
    esac
    previous=$word
  done
fi
failfast=false
if stops_early; then failfast=true; fi
# What vet says of code that was made wrong is no test's doing.
if [ -e "$UMPIRE_SUITE/terse" ]; then set -- -vet=off "$@"; fi

# Shows the events as the text that `go test` prints without -v.
as_text() {
  live_sed -e '/^{.*"Action":"/{' -e '/"Output":"/!d' -e 's/.*"Output":"//' -e 's/\(\\n\)\{0,1\}"\(,"[A-Za-z]*":"[a-z-]*"\)*}$//' \
    -e '/^=== /d' -e '/^ *--- PASS/d' -e '/^coverage: /d' -e 's/\\tcoverage: .*//' -e 's/\\t/	/g' \
    -e 's/\\u003c/</g' -e 's/\\u003e/>/g' -e 's/\\u0026/\&/g' -e 's/\\\(["\\]\)/\1/g' -e '}'
}
: >"$session/began"
record $filter "$real" test -json -count=1 -failfast=$failfast "$@"
if [ -n "$their_profile" ] && ! [ "$session/began" -nt "$their_profile" ]; then
  cp "$their_profile" "$session/profile" 2>/dev/null
fi
exit "$status"
