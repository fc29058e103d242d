#!/bin/sh
# The installer runs this inside the new system. It enrols the envoy, to start at the first boot.
set -eu

# The server fills these in.
SERVER=''
CA=''
PROGRESS=''
ASSET_TOKEN=''
ENROLL_TOKEN=''
NAME=''
SSH_KEYS=''

call() { curl -fsS -g --retry 8 --retry-connrefused --cacert "$work/ca.pem" "$@"; }

report() {
  call -o /dev/null -H "Authorization: Bearer $ASSET_TOKEN" -H 'Content-Type: application/json' \
    -d "{\"status\": \"$1\", \"message\": \"$2\"}" "$PROGRESS"
}

enrol() {
  call -o "$work/bootstrap" "$SERVER/bootstrap" &&
    MUSTER_ENROLL_TOKEN=$ENROLL_TOKEN sh "$work/bootstrap" --hostname "$NAME" --at-boot
}

main() {
  work=$(mktemp -d)
  trap 'rm -rf "$work" /root/muster.sh' EXIT
  printf '%s' "$CA" >"$work/ca.pem"
  if [ -n "$SSH_KEYS" ]; then
    (umask 077 && mkdir -p /root/.ssh && printf '%s\n' "$SSH_KEYS" >>/root/.ssh/authorized_keys)
  fi
  if enrol 2>"$work/errors"; then
    report installed ''
  else
    cat "$work/errors" >&2
    report failed "$(tail -n 3 "$work/errors" | tr -c '[:print:]' ' ' | tr '\\"' "/'" | cut -c 1-500)"
    exit 1
  fi
}

main; exit
