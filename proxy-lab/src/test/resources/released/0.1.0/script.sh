#!/usr/bin/env bash
# Usage: script.sh LAUNCHER POSTGRESQL_PORT FREE_PORT FREE_PORT
# An operator's script for 0.1.0. script.txt has what it printed there.
set -euo pipefail
pghush=$1 listen=$3 admin=127.0.0.1:$4
work=$(mktemp -d)
cd "$work"
trap 'kill $(jobs -p) 2>/dev/null || true; rm -r "$work"' EXIT

flood() {
  psql -X -h 127.0.0.1 -p "$listen" -U postgres -c "do \$\$ begin for i in 1..1000 loop raise notice 'row %', i; end loop; end \$\$" 2>&1 |
    grep -c '^NOTICE:  row' || true
}
metric() {
  curl -fs "http://$admin/metrics" | awk -v name="$1" 'index($0, name) == 1 { sum += $NF } END { print sum + 0 }'
}

echo 'pghush.rules = [{ name = few, action = first, count = 7, per = statement }]' >pghush.conf
"$pghush" check --config pghush.conf | tail -n 1
echo 'pghush.rule = []' >wrong.conf
"$pghush" check --config wrong.conf 2>/dev/null || echo "an invalid file: $?"

PGHUSH_LOG_FORMAT=json "$pghush" run --config pghush.conf --upstream "127.0.0.1:$2" --listen "$listen" --admin "$admin" 2>log &
proxy=$!
until curl -fs "http://$admin/readyz" >/dev/null; do
  kill -0 "$proxy"
  sleep 0.1
done
echo "passed: $(flood)"
echo "suppressed: $(metric pghush_notices_suppressed_total)"
"$pghush" top --admin "$admin" --json | python3 -c '
import json, sys
largest = json.load(sys.stdin)["offenders"][0]
print(*(largest[key] for key in ["function", "line", "user", "notices", "template"]))'

"$pghush" suggest --admin "$admin" >suggested.conf
mv suggested.conf pghush.conf
kill -HUP "$proxy"
until [ "$(metric 'pghush_config_reloads_total{result="success"')" != 0 ]; do
  kill -0 "$proxy"
  sleep 0.1
done
echo "passed with the suggested rules: $(flood)"

kill "$proxy"
wait "$proxy"
echo "stopped: $?"
