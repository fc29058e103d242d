#!/bin/sh
# Muster, as one self-extracting file: this script, then a gzipped tar of Deno and the program.
# The first run unpacks them, into a folder that only this user can write.
fail() { echo "${0##*/}: $1" >&2; exit 1; }
ours() { [ -d "$1" ] && [ ! -L "$1" ] && [ -O "$1" ]; }
tool() { PATH=/usr/bin:/bin:$PATH "$@"; }

case $0 in /*) self=$0 ;; *) self=$PWD/$0 ;; esac
if [ -n "${MUSTER_RUNTIME_DIR:-}" ]; then base=$MUSTER_RUNTIME_DIR
elif ours "${self%/*}/../lib/muster"; then base=${self%/*}/../lib/muster
elif [ -n "${HOME:-}" ] && ours "$HOME" && [ -w "$HOME" ]; then base=${XDG_CACHE_HOME:-$HOME/.cache}/muster
else base=${TMPDIR:-/tmp}/muster-$(tool id -u)
fi
home=$base/@ID@

script=muster.js
case @KIND@:${self##*/}:${1:-} in
  envoy:* | *:muster-envoy:* | *:git-remote-gitback:*) script=envoy.js ;;
esac
case $script:${1:-} in @QUICK@) script=quick.js ;; esac

# V8's cache depends on its flags. A command is over before collecting garbage would pay.
cache=cache-cli flags=--min-semi-space-size=16
case $script:${1:-}:" $* " in
  # What a server runs only as it starts is not worth optimising.
  muster.js:server:*) cache=cache-server flags=$flags,--invocation-count-for-maglev=4000,--invocation-count-for-turbofan=20000 ;;
  # A lockbox's cipher is JavaScript, and far too slow without the optimising compiler.
  *:sync-keeper:* | *:" envoy sync-keeper "*) cache=cache-keeper flags=--max-semi-space-size=1 ;;
  # An envoy idles for months, so it trades peak speed for memory.
  envoy.js:*" run "* | *:envoy:*" run "* | *" swarm-node "* | *" as-user "*) cache=cache-envoy flags=@ENVOY_FLAGS@ ;;
esac

if ! ours "$home" || [ ! -f "$home/deno" ] || [ ! -f "$home/$script" ] || [ ! -f "$home/envoy.cjs" ]; then
  (umask 077 && tool mkdir -p "$base") || fail "cannot make $base. Set MUSTER_RUNTIME_DIR."
  ours "$base" || fail "$base belongs to another user. Set MUSTER_RUNTIME_DIR."
  work=$(tool mktemp -d "$base/unpacking.XXXXXX") || fail "cannot write to $base"
  if ! tool tail -c +@OFFSET@ "$self" | tool tar -xzof - -C "$work" || ! (umask 077 && tool mkdir -p "$home"); then
    tool rm -rf "$work"
    fail "cannot unpack into $base"
  fi
  # Each rename is atomic, and any other process that is doing this brings the same bytes.
  tool sync "$work/deno" "$work"/*js 2>/dev/null
  tool mv -f "$work"/*js "$work/deno" "$home/"
  tool rmdir "$work"
fi
ours "$base" && ours "$home" || fail "$base belongs to another user. Set MUSTER_RUNTIME_DIR."

export MUSTER_LAUNCHER="$self" DENO_DIR="$home/$cache" DENO_NO_UPDATE_CHECK=1
exec "$home/deno" run -A --no-config --no-lock --no-npm --v8-flags=$flags "$home/$script" "$@"
