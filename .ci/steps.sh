# shellcheck shell=bash
# Runs the steps of CI, and sums up how each ended and how long it took.
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/setup.sh"

summary=
failures=0

# step NAME COMMAND...: a failure is counted, and the later steps still run.
step() {
  local name=$1 start=$SECONDS outcome=ok
  shift
  echo "=== $name"
  "$@" || {
    outcome=FAILED
    failures=$((failures + 1))
  }
  summary+=$(printf '%-6s %4d s  %s' "$outcome" $((SECONDS - start)) "$name")$'\n'
}

finish() {
  printf '\n%s%11d s  in all\n' "$summary" "$SECONDS"
  exit $((failures > 0))
}
