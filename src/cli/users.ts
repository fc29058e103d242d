import { type Command, Option } from "commander";
import { ROLES } from "../contract/permissions.ts";
import { confirm, newSecret } from "../lib/prompts.ts";
import { print, printTable, remark } from "../lib/terminal.ts";
import { addCredentialCommands } from "./credentials.ts";
import { server, show, verb } from "./define.ts";

export function addUsersCommands(program: Command): void {
  const noun = program.command("users").description("Manage who may use the console and the API");
  const role = (): Option => new Option("--role <role>", "what they may do").choices(ROLES);

  verb(noun, "list", { does: "List users", isDefault: true }).action(async (options) =>
    show(options, await (await server()).listUsers(), ({ users }) => {
      if (users.length === 0) return remark('No users yet. "muster users create NAME" makes one.');
      printTable(
        ["USERNAME", "ROLE", "SIGN-IN", "NAME", "E-MAIL", "CREATED"],
        users.map((
          user,
        ) => [
          user.username,
          user.role,
          user.auth_method + (user.totp_enabled ? " + TOTP" : ""),
          user.display_name,
          user.email,
          user.created_at,
        ]),
      );
    })
  );

  verb(noun, "create <username>", {
    does: "Create a user. The first is always an admin.",
    example: "deploy --role operator",
  })
    .addOption(role().default("viewer"))
    .option("--password-stdin", "read the password from standard input")
    .action(async (username: string, options) => {
      const api = await server();
      const password = await newSecret("password", {
        name: "--password-stdin",
        given: options.passwordStdin,
      });
      show(options, await api.createUser({ username, password, role: options.role }), (user) => {
        print(`Created ${user.username}, with the role ${user.role}.`);
      });
    });

  verb(noun, "update <user>", { does: "Change a user", example: "deploy --role viewer" })
    .addOption(role())
    .option("--display-name <name>", "their full name")
    .option("--email <address>", "their e-mail address")
    .option("--ssh-public-key <key>", "their OpenSSH public key")
    .action(async (id: string, options) => {
      const { role, displayName: display_name, email, sshPublicKey: ssh_public_key } = options;
      const user = await (await server()).updateUser({
        id,
        role,
        display_name,
        email,
        ssh_public_key,
      });
      show(options, user, () => print(`Updated ${user.username}, who has the role ${user.role}.`));
    });

  verb(noun, "delete <user>", { does: "Delete a user and their tokens", example: "deploy --yes" })
    .option("-y, --yes", "do not ask")
    .action(async (id: string, options) => {
      await confirm(`Delete ${id} and their tokens?`, options);
      show(options, await (await server()).deleteUser({ id }), () => print(`Deleted ${id}.`));
    });

  verb(noun, "whoami", { does: "Show who the server takes you for" }).action(async (options) =>
    show(
      options,
      await (await server()).whoAmI(),
      ({ username, role }) => print(`${username} (${role})`),
    )
  );

  addCredentialCommands(noun);

  verb(noun, "emergency-access <reason>", {
    does: "Record in the audit chain that you are bypassing the usual controls",
    example: '"db-1 is down, and the approver is away"',
  }).action(async (reason: string, options) =>
    show(
      options,
      await (await server()).recordEmergencyAccess({ reason }),
      () => print("Recorded."),
    )
  );
}
