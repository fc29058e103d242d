/** Writes the reference pages and `server.yaml.example`; with `--proto`, the protobuf code too. */
import { dirname, join } from "node:path";
import $ from "dax";
import { ROOT } from "./paths.ts";
import { generatedFiles } from "./reference/pages.ts";

for (const [name, text] of Object.entries(generatedFiles())) {
  Deno.mkdirSync(dirname(join(ROOT, name)), { recursive: true });
  Deno.writeTextFileSync(join(ROOT, name), text);
}

if (Deno.args.includes("--proto")) {
  const out = "src/contract/gen";
  const template = {
    version: "v2",
    plugins: [{ local: "protoc-gen-es", out, opt: ["target=ts"] }],
  };
  const tools = ["-p", "@bufbuild/buf@1.76.0", "-p", "@bufbuild/protoc-gen-es@2.17.0"];
  await $`npx -y ${tools} buf generate proto --template ${JSON.stringify(template)}`.cwd(ROOT);
  // The generator writes `{}` for a message with no fields.
  const file = join(ROOT, out, "agent_pb.ts");
  const text = Deno.readTextFileSync(file);
  Deno.writeTextFileSync(
    file,
    text.replace("/* eslint-disable */", "// deno-lint-ignore-file ban-types"),
  );
  await $`${Deno.execPath()} fmt --quiet ${file}`.cwd(ROOT);
}
