/** The text of the files that `muster init` writes for the operator to edit. */

export interface StarterChoices {
  hostname?: string;
  apiListen?: string;
  grpcListen?: string;
}

export function starterSettings({ hostname, apiListen, grpcListen }: StarterChoices): string {
  return `# Muster's settings. "muster server --example" prints every key with its default.
server:
  hostname: ${JSON.stringify(hostname ?? "auto")} # the name that hosts dial
  api_listen: ${JSON.stringify(apiListen ?? ":8443")}
  grpc_listen: ${JSON.stringify(grpcListen ?? ":1530")}
  tls:
    ca_key_file: tls/ca.key # lets this server enrol hosts
database:
  dsn: muster.db
`;
}

/** A tree that is safe to publish to any host as it is. */
export const STARTER_TREE: Record<string, string> = {
  "configcrates/hello.yaml":
    `# A configcrate says what a host should have. Its name is its file's name.
vars:
  greeting: Hello # a default, which a match block can override
resources:
  - name: greeting
    type: file
    path: /tmp/muster-hello.txt
    template: hello.txt
    mode: 0644
`,
  "hosts/envoys.yaml": `# A host gets the first block that matches its name.
# After an edit, run "muster config publish".
envoys:
  - match: "*"
    configcrates: [hello]
`,
  "templates/hello.txt":
    `{{ vars.greeting }} from Muster to {{ hostname }}, running {{ traits.os.name }}.
Change or delete this file, and it comes back.
`,
};
