#!/bin/sh
# Makes a wipe image, FOLDER/kernel and FOLDER/initrd, from a Debian or Ubuntu machine's own kernel.
# It needs the packages initramfs-tools-core, busybox, nvme-cli and hdparm.
# usage: wipe-image.sh FOLDER [KERNEL_VERSION]
set -eu

out=${1:?usage: wipe-image.sh FOLDER [KERNEL_VERSION]}
version=${2:-$(uname -r)}
conf=$(mktemp -d)
trap 'rm -rf "$conf"' EXIT
mkdir -p "$out" "$conf/conf.d" "$conf/hooks" "$conf/scripts"
printf '%s\n' MODULES=most BUSYBOX=y COMPRESS=gzip RESUME=none BOOT=muster >"$conf/initramfs.conf"
: >"$conf/modules"

cat >"$conf/hooks/muster" <<'HOOK'
#!/bin/sh -e
[ "${1:-}" != prereqs ] || exit 0
. /usr/share/initramfs-tools/hook-functions
for program in nvme hdparm; do
  path=$(PATH=$PATH:/usr/sbin:/sbin command -v $program) || { echo "no $program" >&2; exit 1; }
  rm -f "$DESTDIR/bin/$program" "$DESTDIR/sbin/$program"
  copy_exec "$path"
done
# What the envoy is linked against.
libraries=$(dirname "$(ldd /bin/sh | awk '/libc\.so/ { print $3 }')")
for name in libdl.so.2 libgcc_s.so.1 libm.so.6 libpthread.so.0 librt.so.1; do
  copy_exec "$libraries/$name"
done
# A disk that RAID or LVM has taken is in use, and would be skipped.
rm -f "$DESTDIR"/usr/lib/udev/rules.d/*md-raid* "$DESTDIR"/usr/lib/udev/rules.d/*lvm*
HOOK
chmod +x "$conf/hooks/muster"

# It stands where the root file system would be mounted, so none ever is.
cat >"$conf/scripts/muster" <<'BOOT'
mountroot() {
  wait_for_udev 60
  configure_networking
  echo "nameserver $IPV4DNS0" >/etc/resolv.conf
  url=$(sed -n 's/.*muster\.script=\([^ ]*\).*/\1/p' /proc/cmdline)
  if wget -q -O /tmp/script "$url" && sh /tmp/script; then poweroff -f; fi
  echo "Muster: that did not end well. The asset's events say more."
  while :; do sleep 3600; done
}
BOOT

mkinitramfs -d "$conf" -o "$out/initrd" "$version"
cp "/boot/vmlinuz-$version" "$out/kernel"
chmod 644 "$out/kernel" "$out/initrd"
cd "$out" && sha256sum kernel initrd
