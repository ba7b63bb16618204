# shellcheck shell=bash
# What all checks use. Their output goes to a log, and descriptor 3 to the user.
set -Eeuo pipefail
shopt -s inherit_errexit
trap 'echo "${BASH_SOURCE[0]##*/}, line $LINENO, failed: $BASH_COMMAND" >&2' ERR
export PGUSER=postgres PGPASSWORD=playground PGSSLMODE=disable LC_ALL=C.UTF-8
rig=$PWD/proxy-lab/src/main/vm
version=$(sed -n 's/^appVersion: "\?\([^"]*\)"\?/\1/p' deploy/helm/pghush/Chart.yaml)
image=registry.example.com/pghush:$version

ok() {
  echo "ok  $*" >&2
  echo "ok  $*" >&3
}

# Usage: is EXPECTED COMMAND...
is() {
  local actual
  actual=$("${@:2}") || return
  [[ $actual == "$1" ]] || { echo "expected \"$1\", got \"$actual\", from: ${*:2}" >&2 && false; }
}

# Usage: says PATTERN COMMAND...
says() {
  local output
  output=$("${@:2}" 2>&1) || { echo "$output" >&2 && return 1; }
  grep -E -- "$1" <<<"$output" || { printf 'no "%s" in:\n%s\n' "$1" "$(tail -n 12 <<<"$output")" >&2 && false; }
}

never_says() {
  local output
  output=$("${@:2}" 2>&1) && ! grep -E -- "$1" <<<"$output"
}

not() {
  ! "$@"
}

await() {
  local deadline=$((SECONDS + 900))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { echo "waited in vain for: $*" >&2 && "$@" && return; } || return
    sleep 5
  done
}

# Usage: block PAGE TEXT
# Prints the page's first block of code that has this text.
block() {
  awk -v text="$2" '/^ *```/ { if (inside && index(code, text)) { printf "%s", code; found = 1; exit } inside = !inside; code = ""; next }
    { code = code $0 "\n" } END { if (!found) { print FILENAME " has no block with: " text >"/dev/stderr"; exit 1 } }' "docs/$1.md"
}

# Usage: follow PAGE TEXT
# Runs the line of the manual that has this text.
follow() {
  local line
  line=$(block "$1" "$2" | grep -F -m 1 -- "$2")
  eval "$line"
}

# Usage: sql ARGUMENT...
sql() {
  psql -XAtq -v ON_ERROR_STOP=1 "$@"
}

# The guest's own server, on port 5432.
start_postgres() {
  [[ ! -e /run/postgres-prepared ]] || return 0
  printf '%s\n' "listen_addresses = '*'" 'max_connections = 2700' 'fsync = off' 'ssl = off' 'jit = off' 'autovacuum = off' \
    'authentication_timeout = 600' >/etc/postgresql/15/main/conf.d/guest.conf
  printf '%s\n' 'local all all trust' 'host all crowd all trust' 'host all all all scram-sha-256' >/etc/postgresql/15/main/pg_hba.conf
  systemctl start postgresql@15-main
  await pg_isready
  sql -c "alter user postgres password '$PGPASSWORD'" -c 'create user crowd superuser' \
    -f proxy-lab/src/main/resources/dev/pghush/lab/postgres/schema.sql
  touch /run/postgres-prepared
}

# Usage: cuts_a_flood PSQL_ARGUMENT...
cuts_a_flood() {
  local output
  output=$(sql "$@" -c "do \$\$ begin for i in 1..1500 loop raise notice 'row %', i; end loop; end \$\$" 2>&1) || { echo "$output" >&2 && return 1; }
  says 'pghush.*suppressed' echo "$output" && (($(wc -l <<<"$output") < 1500))
}

# Usage: hold_session NAME PSQL_ARGUMENT...
# Opens a session with a temporary table, which end_session reads back.
hold_session() {
  rm -f "/tmp/$1".*
  {
    echo "create temp table kept as select 'still here'; \\! touch /tmp/$1.open"
    until [[ -e /tmp/$1.end ]]; do sleep 3; done
    echo 'table kept;'
  } | sql "${@:2}" >"/tmp/$1.out" 2>&1 &
  await test -e "/tmp/$1.open"
}

end_session() {
  touch "/tmp/$1.end"
  await test -s "/tmp/$1.out"
  is 'still here' cat "/tmp/$1.out"
}

# The self-contained archive holds the image's runtime.
unpack_runtime() {
  mkdir -p "$1"
  tar -xzf proxy-server/target/pghush-*linux*.tar.gz --strip-components=1 -C "$1"
}

# Usage: stand_in TAG PART [DOCKERFILE_LINE...]
# No image can be pulled here. This makes one under that tag from Debian's base and a part that make-machine has packed.
stand_in() {
  not docker image inspect "$1" >/dev/null 2>&1 || return 0
  local context
  context=$(mktemp -d)
  ln "/stand-ins/$2.tar" "$context"
  cp "$rig/postgres-entrypoint" "$context"
  printf '%s\n' 'FROM debian:bookworm-slim' "ADD $2.tar /" "${@:3}" >"$context/Dockerfile"
  docker build --quiet --tag "$1" "$context"
}

# Starts Docker, with the image and a stand-in for PostgreSQL's. Only the check "dockerfile" runs the earlier stages.
start_docker() {
  systemctl start docker
  not docker image inspect "$image" >/dev/null 2>&1 || return 0
  docker import --change 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin' /stand-ins/debian.tar debian:bookworm-slim
  stand_in postgres:18 postgres 'COPY postgres-entrypoint /' \
    'RUN useradd --uid 999 postgres && install -d -o postgres /var/lib/postgresql /run/postgresql' \
    'ENV PATH=/usr/lib/postgresql/15/bin:/usr/bin PGDATA=/var/lib/postgresql/data' 'USER postgres' 'STOPSIGNAL SIGINT' \
    'ENTRYPOINT ["/postgres-entrypoint"]'
  unpack_runtime /tmp/context/pghush
  sed -n '/^FROM debian/,$ { s|--from=runtime /opt/||; p }' deploy/image/Dockerfile >/tmp/context/Dockerfile
  docker build --quiet --tag "$image" /tmp/context
}
