import { examplesOf, leavesOf, operatorCommands } from "../scripts/reference/commands.ts";
import { envoyCommands } from "../src/envoy/commands/mod.ts";
import { pathOf } from "../src/lib/command_line.ts";
import { musterCommands } from "../src/main/commands.ts";
import { splitCommands } from "../src/policy/tasks/shell_split.ts";
import { assert, defaultExecutables, lacks, run, Scratch, succeeding } from "./support/mod.ts";

const everyCommand = () => [...operatorCommands(), ...leavesOf(envoyCommands())];

const SPELLINGS = [
  ["--out", "--output"],
  ["--batch-size", "--batch"],
  ["--follow", "--wait"],
  ["--wait", "--follow"],
  ["--detach", "--no-wait"],
  ["--no-wait", "--detach"],
  ["--ttl", "--expires-in"],
  ["--expires-in", "--ttl"],
];

/** The command that a line of words would run, which throws if they are not its proper usage. */
async function commandRunBy([name, ...words]) {
  const program = name === "muster" ? await musterCommands(words[0]) : envoyCommands();
  let ran;
  const disarm = (command) => {
    command.exitOverride().configureOutput({ writeErr() {} }).commands.forEach(disarm);
    // An example may have a word in capitals in place of a digest or a key.
    for (const option of command.options) {
      const { parseArg } = option;
      if (parseArg) {
        option.argParser((text, held) => /[A-Z]{2}/.test(text) ? text : parseArg(text, held));
      }
    }
    if (command.commands.length === 0) command.action(() => void (ran = pathOf(command)));
  };
  disarm(program);
  program.parse(words, { from: "user" });
  return ran;
}

Deno.test("every command has an example in its help, and each example is proper usage", async () => {
  const wrong = [];
  for (const command of everyCommand()) {
    const path = pathOf(command);
    const ran = examplesOf(command)
      .map((line) => /ProxyCommand='(.*?)'/.exec(line)?.[1] ?? line).flatMap(splitCommands)
      .filter(({ words }) => /^muster(-envoy)?$/.test(words[0]))
      .map(({ words }) => commandRunBy(words));
    try {
      if (!(await Promise.all(ran)).includes(path)) wrong.push(`${path}: no example runs it`);
    } catch (error) {
      wrong.push(`${path}: ${error.message}`);
    }
  }
  assert.deepEqual(wrong, []);
});

Deno.test("commands are described alike, and a short flag means one thing everywhere", () => {
  const [wrong, meanings] = [[], new Map()];
  for (const command of everyCommand()) {
    const path = pathOf(command);
    // One phrase has no full stop, and several sentences have theirs.
    if (!/^[A-Z]((?!\. ).)*[^.]$|^[A-Z].*\. .*\.$/.test(command.description())) {
      wrong.push(`${path}: its description`);
    }
    for (const { short, long, required, description, hidden } of command.options) {
      if (!hidden && !/[^.]$/.test(description)) wrong.push(`${path} ${long}: its description`);
      if (required && /^--(password|passphrase)$/.test(long)) wrong.push(`${path} takes ${long}`);
      // Scrier has `-i` for a key because ssh does.
      if (short && !path.includes("scrier")) {
        meanings.set(short, new Set([...meanings.get(short) ?? [], long]));
      }
    }
    // Older spellings stay, each beside the usual one.
    const flags = command.options.flatMap(({ short, long }) => [short, long]);
    for (const [older, usual] of SPELLINGS) {
      if (flags.includes(older) && !flags.includes(usual)) wrong.push(`${path} lacks ${usual}`);
    }
    const yes = command.options.find(({ long }) => long === "--yes");
    if (yes && yes.short !== "-y") wrong.push(`${path}: --yes has no -y`);
  }
  assert.deepEqual([wrong, [...meanings].filter(([, longs]) => longs.size > 1)], [[], []]);
});

Deno.test("an option is read alike by every command that has it", () => {
  const samples = {
    "--limit": { takes: ["1", "500"], refuses: ["x", "-1", "1.5"] },
    "--offset": { takes: ["0", "7"], refuses: ["x", "-1"] },
    "--timeout": { takes: ["90", "1m30s"], refuses: ["soon"] },
  };
  for (const command of everyCommand()) {
    for (const { long, parseArg = String } of command.options) {
      const { takes = [], refuses = [] } = samples[long] ?? {};
      const where = `${pathOf(command)} ${long}`;
      for (const text of takes) assert.doesNotThrow(() => parseArg(text), where);
      for (const text of refuses) assert.throws(() => parseArg(text), /Give/, where);
    }
  }
});

/** Each prints what its shell offers for the line in `$LINE`, given the script in `$SCRIPT`. */
const ASK = {
  bash: `source "$SCRIPT"; read -ra COMP_WORDS <<<"$LINE"; [[ $LINE == *" " ]] && COMP_WORDS+=("")
    COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _muster; printf '%s\\n' "\${COMPREPLY[@]}"`,
  fish: 'source "$SCRIPT"; complete -C "$LINE" | cut -f1',
  // zsh completes only at a terminal, so this types the line and a tab into one.
  zsh: `zmodload zsh/zpty; zpty z zsh -fi
    zpty -w z 'autoload -U compinit; compinit -uD; source $SCRIPT
      compadd() { local -a got; builtin compadd -O got "$@"; print -rl -- $got >>$SCRIPT.out }
      comppostfuncs=(finish); finish() { print FINI""SHED }'
    : >$SCRIPT.out; zpty -wn z "$LINE"$'\\t'; zpty -r z seen '*FINISHED*'; zpty -d z; cat $SCRIPT.out`,
};

for (const [shell, ask] of Object.entries(ASK)) {
  Deno.test(
    `${shell} completes commands, options and choices`,
    { ignore: lacks(shell) },
    async () => {
      using scratch = new Scratch();
      const script = await succeeding(run([...defaultExecutables().muster, "completion", shell]));
      const env = {
        SCRIPT: `${scratch.write({ script })}/script`,
        HOME: scratch.root,
        TERM: "dumb",
      };
      for (
        const [LINE, offered] of [
          ["muster enr", ["enroll-token"]],
          ["muster config pu", ["publish", "publishes", "pull"]],
          ["muster config publish stacks --can", ["--canary"]],
          ["muster envoy --state-dir x ru", ["run"]],
          ["muster envoy run --log-level w", ["warn"]],
          ["muster completion ", ["bash", "fish", "zsh"]],
        ]
      ) {
        const lines = await succeeding(run([shell, "-c", ask], { env: { ...env, LINE } }));
        assert.deepEqual([...new Set(lines.split("\n").filter(Boolean))].sort(), offered, LINE);
      }
    },
  );
}
