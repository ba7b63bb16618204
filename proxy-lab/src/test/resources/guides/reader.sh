# shellcheck shell=bash
# What a reader of the manual has: pghush, a project whose tests use the database, and a second terminal.
set -euo pipefail

mkdir bin
cat >report.sql <<'SQL'
select flood(500);
select i as id, repeat('x', 5000) as body from generate_series(1, 50) i;
SQL
# shellcheck disable=SC2016 # The stand-ins expand these themselves.
{
  echo 'psql -Xq -o /dev/null -f report.sql "$DATABASE_URL" 2>/dev/null' >bin/npm
  echo 'psql -Xq -o /dev/null -f report.sql 2>/dev/null' >bin/make
  echo 'url=${1#-url=jdbc:}; psql -Xqc "select 1" "${url%%\?*}"' >bin/flyway
  echo 'cat postgresql.log' >bin/kubectl
  echo 'sed "s/.*/{\"timestamp\":\"2026-01-05T03:00:00Z\",\"textPayload\":\"&\"}/" postgresql.log' >bin/gcloud
}
sed -i '1i #!/bin/sh' bin/*
chmod +x bin/*
PATH=$PWD/bin:$PATH

proxy=
stop_proxy() {
  [[ -z $proxy ]] || { kill "$proxy" && wait "$proxy"; }
}
trap stop_proxy EXIT

# A proxy takes the place of the last one, and the reader's application then uses it.
pghush() {
  if [[ $1 != run ]]; then
    "$LAUNCHER" "$@"
    return
  fi
  stop_proxy
  "$LAUNCHER" "$@" &
  proxy=$!
  until curl --silent --fail --output /dev/null "http://$PGHUSH_ADMIN_ADDRESS/readyz"; do
    kill -0 "$proxy"
    sleep 0.1
  done
  PGPORT=$PGHUSH_LISTEN_ADDRESS make
}
