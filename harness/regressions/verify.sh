#!/bin/sh
# Proves a fix: runs one plan under many timings on a base commit and on a built program.
# usage: verify.sh PROGRAM RUN BASE SEEDS [REPLAY FLAGS...]
# Exits 0 if the base fails and the program does not, 1 if the program fails, and 3 if nothing was shown.
set -eu
program=$1 run=$2 base=$3 seeds=$4
shift 4

refuse() {
	echo "make verify: $*" >&2
	exit 2
}
[ -e "$run" ] || refuse "RUN: there is no run folder or plan file $run"
commit=$(git rev-parse --quiet --verify "$base^{commit}") || refuse "BASE: git knows no commit $base"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 4' HUP INT TERM

# sweep NAME PROGRAM OUT [FLAGS...] leaves a line for each run in $work/NAME.json.
sweep() {
	name=$1 binary=$2 out=$3
	shift 3
	"$binary" replay "$run" --seeds "$seeds" --json --out "$out" "$@" >"$work/$name.json" 2>"$work/$name.log" || true
	if [ "$(count "$name" '[a-z]*')" != "$seeds" ] || [ "$(count "$name" error)" != 0 ]; then
		cat "$work/$name.log" >&2
		echo "make verify: $name did not finish all $seeds runs" >&2
		exit 4
	fi
}
# count NAME VERDICT goes by a run's own verdict, the one that comes before its folder.
count() { grep -c "\"verdict\":\"$2\",\"dir\":" "$work/$1.json" || true; }
grouped() { echo "$1" | sed -e :more -e 's/\(.*[0-9]\)\([0-9]\{3\}\)/\1,\2/' -e tmore; }

mkdir "$work/source"
git archive "$commit" | tar -x -C "$work/source"
(cd "$work/source" && go build -buildvcs=false -ldflags='-s -w' -o "$work/faultline" ./cmd/faultline) || exit 4
# Yours goes last, since a failure of it moves the link faultline-out/latest.
sweep base "$work/faultline" "$work/out" "$@"
sweep yours "$program" faultline-out "$@"

theirs=$(count base violation) yours=$(count yours violation) idle=$(count yours inconclusive)
echo "base fails $(grouped "$theirs") of $(grouped "$seeds"), yours $(grouped "$yours")"
[ "$idle" = 0 ] || echo "$(grouped "$idle") of yours were inconclusive."
if [ "$yours" != 0 ]; then
	grep -m 1 'Report: ' "$work/yours.log" || true
	exit 1
elif [ "$theirs" = 0 ]; then
	echo "The base does not fail either, so this proves nothing; try more SEEDS or an older BASE."
	exit 3
elif [ "$idle" = "$seeds" ]; then
	exit 3
fi
