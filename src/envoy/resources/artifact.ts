import { THIS_PLATFORM } from "../../lib/executable.ts";
import { artifact } from "../../policy/resources/artifact.ts";
import { pullOpened } from "../swarm/pull.ts";
import { forCurator } from "../swarm/verbs.ts";
import { checkFile } from "./file.ts";
import { checkFetched } from "./fs/fetched.ts";
import { type Change, provider } from "./provider.ts";

export const artifactProvider = provider(artifact, {
  watches: ({ path }) => [path],

  async check(attributes, host): Promise<Change | undefined> {
    const { state, artifact: id, version: tag, checksum } = attributes;
    if (state === "absent") return checkFile(attributes, undefined, host);
    const { signal, facilities: { swarm } } = host;
    if (!id) throw new Error('"artifact" is required');
    if (!swarm) throw new Error("an artifact can be fetched only by a running envoy");
    const node = host.cleanup.use(await swarm.line(signal));
    const wanted = { id, tag, ...THIS_PLATFORM };
    const { name, version, file } = await node.call(forCurator.open, wanted, { signal });
    if (checksum && checksum !== file.sha256) {
      throw new Error(`${name} ${version} has the digest ${file.sha256}, and not "checksum"`);
    }
    return await checkFetched(attributes, host, {
      checksum: { algorithm: "sha256", hex: file.sha256 },
      origin: `${name} ${version}`,
      fetch: (write) => pullOpened(node, file, { write, signal }),
    });
  },
});
