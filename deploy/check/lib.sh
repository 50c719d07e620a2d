#!/usr/bin/env bash
# Sourced by each check: a scratch folder, and servers on loopback that end when the check does.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
unset "${!LAPLACED_@}"

scratch=$(mktemp -d)
declare -A pids=()
started=()

finish() {
  local status=$? name
  for name in "${started[@]}"; do
    ((status == 0)) || tail -v -n 10 "$scratch/$name.log" >&2
    stop "$name" || true
  done
  chmod -R u+w "$scratch"
  rm -rf "$scratch"
}
trap finish EXIT

# start NAME COMMAND... runs a server, with its output in $scratch/NAME.log. The last to start is the first to stop.
start() {
  "${@:2}" >"$scratch/$1.log" 2>&1 &
  pids[$1]=$!
  started=("$1" "${started[@]}")
}

# stop NAME returns the server's exit status.
stop() {
  local pid=${pids[$1]:-}
  unset "pids[$1]"
  [[ $pid ]] && kill "$pid" && wait "$pid"
}

free_port() {
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# check CLAIM COMMAND... needs the command to succeed.
check() {
  "${@:2}" >/dev/null || fail "$1"
  echo "ok: $1"
}

# refused CLAIM PATTERN COMMAND... needs the command to fail, for the reason that the pattern gives.
refused() {
  local output
  if output=$("${@:3}" 2>&1) || [[ ! $output =~ $2 ]]; then fail "$1: $output"; fi
  echo "ok: $1"
}

# eventually COMMAND... tries for about a minute.
eventually() {
  for _ in {1..240}; do
    "$@" &>/dev/null && return
    sleep 0.25
  done
  "$@"
}

http() { curl --silent --show-error --fail --noproxy '*' --max-time 30 "$@"; }

# Built as the Dockerfile builds it, so that the two share Go's cache.
build_server() { CGO_ENABLED=0 go build -trimpath -o "$scratch/server" ./cmd/server; }

# shellcheck disable=SC2034 # for the checks
request='{"model": {"type": "logistic_regression", "x": [[0], [1], [2]], "y": [20, 50, 80], "trials": [100, 100, 100]}}'
