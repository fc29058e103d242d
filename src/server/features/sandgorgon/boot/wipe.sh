#!/bin/sh
# Run this as root on the machine itself, from a system that is in memory. It fetches the envoy,
# which asks the server for its orders. Those may be to destroy all data on the machine's disks.
set -eu

# The server fills these in.
SERVER=''
CA=''
ASSET=''
ASSET_TOKEN=''
ENVOY_URL=''
ENVOY_SHA256=''

main() {
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  printf '%s' "$CA" >"$work/ca.pem"
  if command -v curl >/dev/null; then curl -fsS -g -o "$work/muster-envoy" "$ENVOY_URL"
  else wget -q -O "$work/muster-envoy" "$ENVOY_URL"
  fi
  if [ "$(sha256sum <"$work/muster-envoy" | cut -d ' ' -f 1)" != "$ENVOY_SHA256" ]; then
    echo "error: the envoy that was downloaded does not have its checksum" >&2
    exit 1
  fi
  chmod 755 "$work/muster-envoy"
  MUSTER_RUNTIME_DIR=${MUSTER_RUNTIME_DIR:-$work/runtime} MUSTER_ASSET_TOKEN=$ASSET_TOKEN \
    "$work/muster-envoy" sanitize --server "$SERVER" --ca "$work/ca.pem" --asset "$ASSET" </dev/null
}

main; exit
