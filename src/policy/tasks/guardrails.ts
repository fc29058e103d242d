/** A guard against accidents. It reads only the command's text, so it stops nobody who means harm. */
import { type Invocation, invocationsIn } from "./invocations.ts";

export interface Danger {
  /** The usual form of such a command. */
  pattern: string;
  reason: string;
  /** Whether envoys refuse it too, which `force` does not change. */
  catastrophic: boolean;
}

interface Rule extends Omit<Danger, "catastrophic"> {
  matches(invocation: Invocation): boolean;
}

const DISK =
  /^\/dev\/((s|h|v|xv)d[a-z*?[]|(nvme|mmcblk|md|dm-|r?disk)[\d*?[]|(md|mapper|disk|[^/]*vg[^/]*)\/.|root$)/;
const ROOT = /^\/(\*+(\/\*+)*)?$/;
const SYSTEM_FOLDER =
  /^\/(bin|boot|dev|etc|home|lib|lib64|opt|root|sbin|srv|usr|usr\/s?bin|usr\/lib|var|var\/lib)(\/\*+)?$/;
/** What `find` may be given and still reach every file. */
const FINDS_ALL = /^-(xdev|mount|depth|mindepth|maxdepth|type|print0?|delete|[HLP])$/;

const CATASTROPHIC: Rule[] = [
  { pattern: "rm -rf /", reason: "it would wipe the root filesystem", matches: removes(ROOT) },
  {
    pattern: "find / -delete",
    reason: "it would wipe the root filesystem",
    matches({ program, args, pathOf }): boolean {
      if (program !== "find") return false;
      const exec = args.findIndex((arg, at) => /^-exec/.test(arg) && /\brm$/.test(args[at + 1]!));
      const own = exec < 0 ? args : args.slice(0, exec);
      const places = own.filter((arg) => !/^(-.*|\d+|[a-z])$/.test(arg));
      return (exec >= 0 || own.includes("-delete")) &&
        own.every((arg) => !arg.startsWith("-") || FINDS_ALL.test(arg)) &&
        (places.length > 0 ? places : ["."]).some((place) => ROOT.test(pathOf(place)));
    },
  },
  {
    pattern: "dd of=/dev/DISK",
    reason: "it would overwrite a disk",
    matches: ({ program, operands, pathOf }) =>
      program === "dd" &&
      operands.some((own) => /^of=/.test(own) && DISK.test(pathOf(own.slice(3)))),
  },
  {
    pattern: "> /dev/DISK",
    reason: "it would overwrite a disk",
    matches: (own) =>
      own.writes.some((path) => DISK.test(path)) ||
      (own.program === "cp" && DISK.test(own.pathOf(own.operands.at(-1) ?? ""))),
  },
  {
    pattern: "mkfs /dev/DISK",
    reason: "it would format a disk",
    matches: (own) => /^(mkfs(\..+)?|mke2fs|mkdosfs|mkntfs)$/.test(own.program) && names(own, DISK),
  },
  {
    pattern: "wipefs -a /dev/DISK",
    reason: "it would erase a disk",
    matches: (own) =>
      names(own, DISK) && (
        own.program === "shred" || own.program === "blkdiscard" ||
        (own.program === "wipefs" && has(own, /^(-a|--all)$/) && !has(own, /^(-n|--no-act)$/)) ||
        (own.program === "sgdisk" && has(own, /^(-[Zzo]|--zap(-all)?|--clear)$/))
      ),
  },
  { pattern: ":(){ :|:& };:", reason: "it is a fork bomb", matches: (own) => own.forksItself },
];

const POWER =
  /^(reboot|poweroff|halt|kexec|soft-reboot|suspend|hibernate|rescue|emergency)(\.target)?$/;

const DISRUPTIVE: Rule[] = [
  {
    pattern: "reboot",
    reason: "it would restart or stop the host",
    matches: (own) =>
      !has(own, /^--help$/) && (
        /^(reboot|poweroff|halt)$/.test(own.program) ||
        (own.program === "systemctl" && POWER.test(verbOf(own, /^(start|isolate)$/))) ||
        (/^(tel)?init$/.test(own.program) && /^[016sS]$/.test(own.operands[0] ?? "")) ||
        (own.program === "kexec" && has(own, /^(-e|--exec)$/)) ||
        own.writes.includes("/proc/sysrq-trigger")
      ),
  },
  {
    pattern: "shutdown",
    reason: "it would restart or stop the host",
    matches: (own) => own.program === "shutdown" && !has(own, /^(-c|-k|--help|--show)$/),
  },
  {
    pattern: "rm -rf /etc",
    reason: "it would remove a system folder",
    matches: removes(SYSTEM_FOLDER),
  },
  {
    pattern: "chmod -R MODE /",
    reason: "it would change the owner or mode of the system's files",
    matches: (own) =>
      /^ch(mod|own|grp)$/.test(own.program) && has(own, /^(-R|--rec.*)$/) &&
      [ROOT, SYSTEM_FOLDER].some((paths) =>
        names({ ...own, operands: own.operands.slice(1) }, paths)
      ),
  },
  {
    pattern: "kill -9 -1",
    reason: "it would end every process, or the first",
    matches: ({ program, args, operands }) =>
      program === "killall5" ||
      (program === "kill" && (args.indexOf("-1", 1) > 0 || operands.at(-1) === "1") &&
        !/^-[0l]$/.test(args[0]!)),
  },
];

/** What the server refuses to send without `force`. */
export function serverGuardrail(command: string): Danger | undefined {
  const invocations = [...invocationsIn(command)];
  return firstOf(CATASTROPHIC, invocations) ?? firstOf(DISRUPTIVE, invocations);
}

/** What an envoy refuses to run, whatever it is told. */
export function envoyGuardrail(command: string): Danger | undefined {
  return firstOf(CATASTROPHIC, [...invocationsIn(command)]);
}

function firstOf(rules: Rule[], invocations: Invocation[]): Danger | undefined {
  const rule = rules.find(({ matches }) => invocations.some(matches));
  return rule &&
    { pattern: rule.pattern, reason: rule.reason, catastrophic: rules === CATASTROPHIC };
}

function removes(paths: RegExp): Rule["matches"] {
  return (own) => own.program === "rm" && has(own, /^(-[rR]|--r.*)$/) && names(own, paths);
}

function has({ flags }: Invocation, flag: RegExp): boolean {
  return flags.some((own) => flag.test(own));
}

function names({ operands, pathOf }: Invocation, paths: RegExp): boolean {
  return operands.some((operand) => paths.test(pathOf(operand)));
}

/** The first operand, or the second where the first only leads to it. */
function verbOf({ operands: [first = "", second = ""] }: Invocation, leading: RegExp): string {
  return leading.test(first) ? second : first;
}
