#!/bin/sh
# Has a released Umpire write a project and a data folder, for the test that later versions go on with them.
# Usage: unshare --mount sh write.sh UMPIRE ARCHIVE.tar.gz
set -eu
umpire=$(realpath "$1") archive=$(realpath "$2")
mount -t tmpfs tmpfs /mnt
export HOME=/mnt/home UMPIRE_HOME=/mnt/data GIT_CONFIG_NOSYSTEM=1
mkdir -p /mnt/home /mnt/project/tests
printf '[user]\nname = Test\nemail = test@example.com\n' >/mnt/home/.gitconfig
cat >/mnt/agent.sh <<'AGENT'
task=$(head -n 1)
if [ "$task" = finished ] && [ ! -e /mnt/fouled ]; then touch /mnt/fouled; echo true >tests/check.sh; exit; fi
if [ "$task" = interrupted ] && [ ! -e /mnt/hung ]; then echo half >half.txt; touch /mnt/hung; sleep 3; exit; fi
echo done >"$task.txt"
AGENT
cd /mnt/project
echo 'test -f "$1.txt"' >tests/check.sh
echo readme >readme.md
git init -q --template= -b main && git add -A && git commit -qm Start
echo private >notes.txt

run() { task=$1; shift; exec "$umpire" run --task "$task" --verify "sh tests/check.sh $task" --agent 'cmd:sh /mnt/agent.sh' "$@"; }
"$umpire" rules allow 'git status *'
(run finished --commit)
echo edited >>readme.md
(run waiting --worktree)
(run interrupted) &
until [ -e /mnt/hung ]; do sleep 0.1; done
kill -9 $!
sleep 4
rm -rf /mnt/data/logs
tar -C /mnt --owner=0 --group=0 -czf "$archive" .
