#!/bin/sh
# Installs the Muster envoy, enrols this host, and starts the envoy.
# Nothing runs before the last line, so a download that is cut short does nothing.
set -eu

# The server fills in these three.
SERVER=''
CA=''
DIGESTS=''

usage() {
  cat <<'USAGE'
usage: sh -s -- [--token TOKEN] [--hostname NAME] [--prefix DIR] [--state-dir DIR] [--force]
               [--at-boot]

  --token      from "muster enroll-token create"; not needed on a trusted network
  --hostname   the name to enrol under (default: this host's)
  --prefix     install as PREFIX/bin/muster-envoy (default: /usr/local)
  --state-dir  where the envoy keeps its key and policy (default: /var/lib/muster-envoy)
  --force      take a new identity, although this host has one
  --at-boot    start nothing now, and have systemd start the envoy at the next boot
USAGE
}

say() { printf '%s\n' "$*" >&2; }
fail() { say "error: $*"; exit 1; }
misused() { say "error: $*"; usage >&2; exit 2; }
has() { command -v "$1" >/dev/null 2>&1; }

read_options() {
  token=${MUSTER_ENROLL_TOKEN:-} name='' force='' at_boot=''
  unset MUSTER_ENROLL_TOKEN
  prefix=/usr/local state_dir=${MUSTER_STATE_DIR:-/var/lib/muster-envoy}
  while [ $# -gt 0 ]; do
    case $1 in
      --force) force=--force; shift; continue ;;
      --at-boot) at_boot=yes; shift; continue ;;
      -h | --help) usage; exit 0 ;;
      --*=*) option=${1%%=*} value=${1#*=}; shift ;;
      --token | --hostname | --prefix | --state-dir)
        [ $# -ge 2 ] || misused "$1 needs a value"
        option=$1 value=$2; shift 2 ;;
      *) misused "unknown option $1" ;;
    esac
    [ -n "$value" ] || misused "$option needs a value"
    case $option in
      --token) token=$value ;;
      --hostname) name=$value ;;
      --prefix) prefix=$value ;;
      --state-dir) state_dir=$value ;;
      *) misused "unknown option $option" ;;
    esac
  done
  case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
  case $state_dir in /*) ;; *) state_dir=$PWD/$state_dir ;; esac
}

find_platform() {
  case $(uname -s) in
    Linux) os=linux ;;
    Darwin) os=darwin ;;
    *) fail "this script is for Linux and macOS, and this is $(uname -s)" ;;
  esac
  case $(uname -m) in
    x86_64 | amd64) arch=amd64 ;;
    aarch64 | arm64) arch=arm64 ;;
    *) fail "there is no envoy for the processor $(uname -m)" ;;
  esac
  expected=''
  for entry in $DIGESTS; do
    case $entry in "$os/$arch="*) expected=${entry#*=} ;; esac
  done
  [ -n "$expected" ] || fail "the server has no envoy for $os/$arch. Put one in its paths.agent_dist."
}

digest_of() {
  if has sha256sum; then sha256sum <"$1"
  elif has shasum; then shasum -a 256 <"$1"
  else openssl dgst -sha256 -r <"$1"
  fi | cut -d ' ' -f 1
}

download() {
  url=$SERVER/bootstrap/agent/$os/$arch
  say "Downloading the envoy for $os/$arch"
  if has curl; then curl -fsS -g --retry 3 --cacert "$work/ca.pem" -o "$1" "$url"
  elif has wget; then wget -nv --ca-certificate="$work/ca.pem" -O "$1" "$url"
  else fail "this needs curl or wget"
  fi || fail "could not download $url"
  actual=$(digest_of "$1")
  [ "$actual" = "$expected" ] || fail "the download's SHA-256 is $actual, and should be $expected"
  chmod 755 "$1"
}

# A word for a unit file, in which % and $ would otherwise be expanded.
unit_word() { printf '"%s"' "$(printf '%s' "$1" | sed 's/[\\"]/\\&/g; s/[%$]/&&/g')"; }

write_unit() {
  # ExecCondition keeps a revoked envoy from being restarted for ever.
  # KillMode=process spares the daemons that resources started when the envoy itself restarts.
  cat >/etc/systemd/system/muster-envoy.service <<UNIT
[Unit]
Description=Muster envoy
After=network.target

[Service]
ExecCondition=$(unit_word "$envoy") status --state-dir $(unit_word "$state_dir")
ExecStart=$(unit_word "$envoy") run --state-dir $(unit_word "$state_dir")
Restart=always
RestartSec=5
KillMode=process

[Install]
WantedBy=multi-user.target
UNIT
}

start_with_systemd() {
  write_unit
  systemctl daemon-reload
  systemctl enable --quiet muster-envoy.service
  systemctl restart muster-envoy.service
  say "The envoy runs as muster-envoy.service."
}

# For a system that is being installed, or an image, in which systemd is not running.
start_at_boot() {
  write_unit
  systemctl enable --quiet muster-envoy.service
  say "The envoy starts at the next boot, as muster-envoy.service."
}

start_directly() {
  "$envoy" stop --state-dir "$state_dir" >/dev/null
  detach='nohup'
  if has setsid; then detach='setsid'; fi
  (cd / && exec "$detach" "$envoy" run --state-dir "$state_dir") \
    </dev/null >>"$state_dir/envoy.log" 2>&1 &
  until "$envoy" status --json --state-dir "$state_dir" | grep -q '"running": true'; do
    kill -0 $! 2>/dev/null || fail "the envoy did not start: $(tail -n 5 "$state_dir/envoy.log")"
  done
  say "The envoy runs as process $!, and logs to $state_dir/envoy.log."
  say "No systemd unit was installed, so it will not start again after a reboot."
}

main() {
  export PATH="${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
  umask 022
  read_options "$@"
  find_platform
  [ -z "$at_boot" ] || has systemctl || fail "--at-boot needs systemd"

  # The self-extracting envoy unpacks into PREFIX/lib/muster when that folder is there.
  if ! mkdir -p "$prefix/bin" "$prefix/lib/muster" 2>/dev/null || [ ! -w "$prefix/bin" ]; then
    fail "cannot write to $prefix. Run this as root, or give --prefix and --state-dir."
  fi
  work=$(mktemp -d "$prefix/.muster-install.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' HUP INT TERM
  printf '%s' "$CA" >"$work/ca.pem"
  download "$work/muster-envoy"

  # Enrol before installing, so that a refusal leaves an envoy that is already here as it was.
  MUSTER_RUNTIME_DIR=$prefix/lib/muster MUSTER_ENROLL_TOKEN=$token \
    "$work/muster-envoy" enroll --server "$SERVER" --ca "$work/ca.pem" --state-dir "$state_dir" \
    ${name:+--hostname "$name"} $force </dev/null
  envoy=$prefix/bin/muster-envoy
  mv -f "$work/muster-envoy" "$envoy"

  if [ -n "$at_boot" ]; then start_at_boot
  elif [ -d /run/systemd/system ] && [ "$(id -u)" = 0 ]; then start_with_systemd
  else start_directly
  fi
}

main "$@"; exit
