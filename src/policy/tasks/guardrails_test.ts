/** These commands are only ever read as text. Nothing in this file may start a process. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { envoyGuardrail, serverGuardrail } from "./guardrails.ts";

const lines = (text) => text.trim().split("\n").map((line) => line.trim().replaceAll("⏎", "\n"));

const CATASTROPHIC = lines(String.raw`
  rm -rf /
  rm   -fr  /*
  rm -r -f //
  rm / --force --recursive --no-preserve-root
  /bin/rm -Rf -- "/"
  \rm -rf /tmp/build /
  rm -rf /tmp/..
  rm -rf *
  cd /tmp; cd ..; rm -rf ./*
  (cd /tmp/build && make); rm -rf *
  A=$(cd /tmp/build && pwd); rm -rf *
  find / -xdev -type f -delete
  find / -exec rm -f {} +
  dd if=/dev/zero bs=1M of=/dev/sda
  dd of="/dev/nvme0n1" if=/dev/urandom
  cat /dev/zero>/dev/vda1
  echo x | tee /dev/mapper/vg-root
  mkfs.ext4 -F /dev/sdb1
  mkfs -t xfs /dev/disk/by-id/x
  wipefs --all /dev/xvda
  shred -n 1 /dev/sd*
  sgdisk -Z /dev/sda
  :(){ :|:& };:
  : ( ) { : | : & } ; :
  bomb() {⏎ bomb | bomb &⏎}; bomb
  function f { f & f; }; f
`);

const DISRUPTIVE = lines(`
  reboot
  /sbin/reboot -f
  shutdown -h now
  poweroff
  systemctl --force reboot
  systemctl isolate rescue.target
  init 6
  echo b > /proc/sysrq-trigger
  echo b | sudo tee /proc/sysrq-trigger
  pkexec reboot
  rm -rf /etc
  rm -r /usr/*
  chmod -R 777 /
  chown --recursive nobody /var
  kill -9 -1
  kill 1
`);

const ORDINARY = lines(String.raw`
  rm -rf /tmp/build
  rm -rf /var/cache/app/* /etc/app.d
  cd /tmp/build && rm -rf *
  cd /tmp/build; (cd /; ls); rm -rf *
  (cd /tmp/build; echo $(date); rm -rf *)
  cd "$DIR" && rm -rf ./*
  rm -rf "$DIR" ~/cache "" $(mktemp -d)
  rm -f /swapfile; ls /
  find / -name core -delete
  find /tmp -type f -delete
  find / -type f
  dd if=/dev/sda of=/dev/null count=1
  dd if=/dev/zero of=/tmp/disk.img; mkfs.ext4 /tmp/disk.img
  wipefs /dev/sda; cp /dev/sda /tmp/image
  true 2>/dev/null >/dev/stderr </dev/sda
  echo "rm -rf /" 'reboot' # ; reboot
  grep -c reboot /var/log/syslog; last reboot
  test -f /var/run/reboot-required
  command -v reboot
  shutdown -c
  systemctl restart nginx; systemctl status reboot.target
  chmod -R 755 /opt/app; chown -R root /srv/www
  kill -1 4242; kill -0 1
  cat > /tmp/note <<END⏎reboot⏎rm -rf /⏎END
  f() { date; }; f | f &
  clean() { rm -rf *; }; cd /tmp/build && clean
  su - builder -c "rm -rf *"
`);

const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;
const DISGUISES = [
  (own) => own,
  (own) => `true && ${own}`,
  (own) => `date;${own}\ndate`,
  (own) => `if true; then\n${own}\nfi`,
  (own) => `sudo -u root env A=1 nice -n 5 bash -ec ${quoted(own)}`,
  (own) => `echo "$(${own}\n)"`,
  (own) => `echo ${quoted(own)} | sudo sh`,
  (own) => `sh <<'X'\n${own}\nX`,
];

Deno.test("both guardrails stop the catastrophic, and only the server's the disruptive", () => {
  for (const disguise of DISGUISES) {
    for (const command of CATASTROPHIC.map(disguise)) {
      assert.equal(envoyGuardrail(command)?.catastrophic, true, command);
      assert.deepEqual(serverGuardrail(command), envoyGuardrail(command));
    }
    for (const command of DISRUPTIVE.map(disguise)) {
      assert.equal(serverGuardrail(command)?.catastrophic, false, command);
      assert.equal(envoyGuardrail(command), undefined, command);
    }
    for (const command of ORDINARY.map(disguise)) {
      assert.equal(serverGuardrail(command), undefined, command);
    }
  }
  for (
    const prefix of ["sudo", "sudo -n --user root --", "X=1 timeout 5", "nohup", "true | xargs"]
  ) {
    assert.equal(envoyGuardrail(`${prefix} rm -rf /`)?.pattern, "rm -rf /", prefix);
  }
});

Deno.test("any text can be judged, however broken its syntax", async () => {
  const pieces = fc.constantFrom(..."'\"`\\$()<>|&;#\n\r\t {}", "$(", "<<", "sh -c ", "eval ", "a");
  await fc.assert(
    fc.property(fc.array(pieces, { maxLength: 60 }), (text) => !serverGuardrail(text.join(""))),
    { seed: 5, numRuns: 2000 },
  );
  for (const piece of ["$(", "eval ", "( ", "sudo ", "cd a;", "a|"]) {
    assert.equal(serverGuardrail(piece.repeat(100_000 / piece.length)), undefined);
  }
});
