import { assert, request } from "./mod.ts";

const TEXT = "How we back up.\n";

/** Stores a secret and a document. What it gives asserts that a server has both, and its chain. */
export async function storeValuables(server) {
  await server.api.setSecret({ path: "db/password", value: "hunter2" });
  const part = 'content-disposition: form-data; name="file"; filename="policy.txt"';
  const { status, body: { id } } = await request(server, "POST", "/api/v1/compliance/docs", {
    headers: { "content-type": "multipart/form-data; boundary=b" },
    body: `--b\r\n${part}\r\n\r\n${TEXT}\r\n--b--\r\n`,
  });
  assert.equal(status, 201);
  return async ({ api }) => {
    assert.equal((await api.getSecret({ path: "db/password" })).value, "hunter2");
    assert.equal(await (await api.downloadDocument({ id })).text(), TEXT);
    const { valid, warnings } = await api.verifyAudit();
    assert.deepEqual([valid, warnings], [true, []]);
  };
}
