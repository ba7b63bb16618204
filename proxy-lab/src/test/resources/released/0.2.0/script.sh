#!/usr/bin/env bash
# Usage: script.sh LAUNCHER POSTGRESQL_PORT
# A CI job for 0.2.0. script.txt has what it printed there, and pghush.baseline is the file that it wrote.
set -euo pipefail
pghush=$1 port=$2 released=$(dirname "$0")/pghush.baseline
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# Usage: gate WHAT SQL OPTION...
gate() {
  local what=$1 sql=$2 status=0
  shift 2
  "$pghush" exec --upstream "127.0.0.1:$port" "$@" -- psql -X -U postgres -c "$sql" >"$work/log" 2>&1 || status=$?
  echo "$what: $status"
  grep -Eo '(New|Grown) flood: [a-z_]+' "$work/log" || true
}

usual="select flood(1000), say('warning', 'careful', 500);
  do \$\$ begin for i in 1..500 loop drop table if exists absent; end loop; end \$\$"

gate "the same floods" "$usual" --baseline "$released"
gate "a grown flood" "select flood(3000)" --baseline "$released"
gate "a new flood" "select say('info', 'news', 1000)" --baseline "$released"
gate "over the budget" "$usual" --budget 1kB --report "$work/report.json"
python3 -c '
import json, sys
largest = json.load(sys.stdin)["offenders"][0]
print(*(largest[key] for key in ["site", "notices", "template"]))' <"$work/report.json"

gate "a new baseline" "$usual" --baseline "$work/new" --update-baseline
grep -v '^#' "$work/new"
