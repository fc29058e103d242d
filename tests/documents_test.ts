import { Buffer } from "node:buffer";
import { readdirSync } from "node:fs";
import { sha256 } from "../src/lib/digest.ts";
import { attachedName } from "../src/lib/disposition.ts";
import { documentsApi } from "../src/contract/documents.ts";
import { browse, typeSignIn } from "./support/browser.ts";
import { fixture, form } from "./support/documents.ts";
import { assert, exits, lacks, request, run, startFleet } from "./support/mod.ts";

const CAPS = { max_doc_bytes: "1MiB", max_per_framework_bytes: 1_500_000, max_total_bytes: "3MB" };

Deno.test("compliance documents", async (t) => {
  await using fleet = await startFleet({ settings: { compliance: { docs: CAPS } } });
  const { api, server } = fleet;
  const upload = (...args) => api.uploadDocument({ upload: form(...args) });
  const files = () => readdirSync(server.path("compliance-docs"));
  const ids = async (filter) => (await api.listDocuments(filter)).docs.map(({ id }) => id);
  const read = async (id) => Buffer.from(await (await api.downloadDocument({ id })).bytes());
  const linksOf = ({ links }) => links.map((own) => `${own.framework}:${own.control_id}`);
  const purgeAll = async () => {
    for (const id of await ids({ all: true })) await api.purgeDocument({ id });
  };

  await t.step("are encrypted, revised, deleted and purged, each with an audit entry", async () => {
    const text = "the quarterly access review ".repeat(9000);
    const first = await upload("review.txt", text, { doc_type: "review", links: ["SOC2:cc6.2"] });
    const { id } = first;
    assert.deepEqual(
      [first.mime_type, first.size_bytes, first.sha256, linksOf(first)],
      ["text/plain", text.length, sha256(text), ["soc2:CC6.2"]],
    );
    assert.ok(!server.read(`compliance-docs/${files()[0]}`).includes("quarterly"));
    const response = await api.downloadDocument({ id });
    assert.equal(response.headers.get("x-compliance-doc-sha256"), sha256(text));
    assert.equal(response.headers.get("content-type"), "text/plain");
    assert.equal(await response.text(), text);

    const hipaa = { id, framework: "hipaa", control_id: "164.308(a)(4)(ii)(C)" };
    await api.linkDocument(hipaa);
    assert.equal((await api.linkDocument(hipaa)).links.length, 2);
    await api.unlinkDocument({ ...hipaa, controlID: hipaa.control_id });
    assert.deepEqual(linksOf(await api.listDocumentLinks({ id })), ["soc2:CC6.2"]);
    assert.deepEqual(await ids({ framework: "soc2", control_id: "cc6.2" }), [id]);
    assert.deepEqual(await ids({ control_id: "cc6.3" }), []);

    const second = await api.replaceDocument({ id, upload: form("b.pdf", fixture("scan.pdf")) });
    assert.deepEqual([second.doc_type, linksOf(second)], ["review", ["soc2:CC6.2"]]);
    assert.equal((await api.getDocument({ id })).replaced_by_id, second.id);
    await assert.rejects(api.replaceDocument({ id, upload: form("a.txt", "a") }), { status: 409 });
    const third = await api.replaceDocument({
      ...second,
      upload: form("c.md", "c", { links: [] }),
    });
    assert.deepEqual([await ids(), third.links], [[third.id], []]);

    await api.deleteDocument(third);
    await assert.rejects(api.deleteDocument(third), { status: 409 });
    assert.deepEqual([await ids(), files().length], [[], 3]);
    assert.ok((await api.getDocument(third)).deleted_at);
    await api.purgeDocument(second);
    await assert.rejects(api.getDocument(second), { status: 404 });
    assert.equal((await api.getDocument({ id })).replaced_by_id, third.id);
    assert.equal(files().length, 2);

    const entries = (await api.listAudit()).events.reverse()
      .filter(({ event_type }) => event_type.startsWith("compliance.doc."))
      .map(({ event_type, payload }) => [event_type.slice(15), JSON.parse(payload).sha256]);
    assert.deepEqual(entries, [
      ...["upload", "link", "unlink"].map((change) => [change, first.sha256]),
      ["replace", second.sha256],
      ["replace", third.sha256],
      ["delete", third.sha256],
      ["purge", second.sha256],
    ]);
    await purgeAll();
  });

  await t.step("a refused upload leaves no file and no row", async () => {
    const raw = (body, type = "multipart/form-data; boundary=b") =>
      request(server, "POST", "/api/v1/compliance/docs", {
        body,
        headers: { "content-type": type },
      })
        .then(({ status, body }) => Promise.reject({ status, ...body }));
    const part = (name) => `--b\r\ncontent-disposition: form-data; name=${name}\r\n\r\nwords\r\n`;
    const file = part('"file"; filename="a.txt"');
    for (
      const [send, status, message] of [
        [() => upload("a.pdf", fixture("rack.jpg")), 400, /JPG content/],
        [() => upload("a.txt", "a".repeat(2 ** 20 + 1)), 413, /1 MiB.*max_doc_bytes/],
        [() => upload("a.txt", "a".repeat(9_000_000)), 413, /1 MiB.*max_doc_bytes/],
        [() => upload("a.txt", ""), 400, /empty/],
        [() => upload("a\r\n.txt", "a"), 400, /control characters/],
        [() => upload("a.txt", "a", { links: ["soc3:CC1.1"] }), 400, /Did you mean "soc2"/],
        [() => upload("a.txt", "a", { links: ["soc2:CC0.1"] }), 400, /no control "CC0.1"/],
        [() => upload("a.txt", "a", { doctype: "a" }), 400, /Did you mean "doc_type"/],
        [() => raw(`${file}${part('"links"')}--b--`), 400, /"links" must be a JSON list/],
        [() => raw(`${file}${file}--b--`), 400, /one file/],
        [() => raw(file), 400, /cannot be read/],
        [() => raw(`${part('"doc_type"')}--b--`), 400, /"file" is required/],
        [() => raw("{}", "application/json"), 400, /multipart\/form-data/],
      ]
    ) await assert.rejects(send, { status, message });
    assert.deepEqual([files(), await ids({ all: true })], [[], []]);
  });

  await t.step("the caps on a framework and on the whole hold", async () => {
    const big = "a".repeat(900_000);
    const first = await upload("a.txt", big, { links: ["soc2:CC1.1", "soc2:CC1.2"] });
    const overFramework = { status: 413, message: /soc2.*max_per_framework_bytes/ };
    await assert.rejects(upload("b.txt", big, { links: ["soc2:CC1.3"] }), overFramework);
    const { id } = await upload("b.txt", big);
    await assert.rejects(
      api.linkDocument({ id, framework: "soc2", control_id: "CC1.3" }),
      overFramework,
    );
    await api.replaceDocument({ id: first.id, upload: form("a.txt", big) });
    await assert.rejects(upload("c.txt", big), { status: 413, message: /max_total_bytes/ });
    assert.equal(files().length, 3);
    await purgeAll();
  });

  await t.step("an altered or shortened file is never given out as whole", async () => {
    const { id } = await upload("a.txt", "a".repeat(200_000));
    const path = server.path(`compliance-docs/${id}.sealed`);
    const sound = Deno.readFileSync(path);
    Deno.writeFileSync(path, sound.with(100, sound[100] ^ 1));
    await assert.rejects(read(id), /cannot be decrypted/);
    Deno.writeFileSync(path, sound.subarray(0, 13 + 2 * (65536 + 28)));
    await exits(
      server.cli(["compliance", "docs", "download", id, "-o", "cut.txt"]),
      1,
      /broke off/,
    );
    assert.ok(!readdirSync(server.folder).some((name) => /cut|partial/.test(name)));
    await purgeAll();
  });

  await t.step({
    name: "a name in any script survives curl, the CLI and a restart",
    ignore: lacks("curl"),
    async fn() {
      const name = "Политика 安全 سياسة 🔒 (100%)'.docx";
      const path = `${fleet.scratch.write({ [name]: fixture("policy.docx") }, "in")}/${name}`;
      const { stdout } = await run([
        ...["curl", "-sS", "--noproxy", "*", "--cacert", server.path("tls/ca")],
        ...["-H", `authorization: Bearer ${server.connection.token}`, "-F", `file=@"${path}"`],
        `${server.url}/api/v1/compliance/docs`,
      ]);
      const byCli = await exits(server.cli(["compliance", "docs", "upload", path, "--json"]), 0);
      await server.killAndRestart();
      for (const { id, filename } of [stdout, byCli.stdout].map((json) => JSON.parse(json))) {
        const response = await api.downloadDocument({ id });
        assert.deepEqual([filename, attachedName(response.headers.get("content-disposition"))], [
          name,
          name,
        ]);
        assert.deepEqual(await response.bytes(), fixture("policy.docx"));
      }
      const download = () => server.cli(["compliance", "docs", "download", JSON.parse(stdout).id]);
      await exits(download(), 0);
      assert.deepEqual(Deno.readFileSync(server.path(name)), fixture("policy.docx"));
      await exits(download(), 1, /already a file/);
    },
  });

  await t.step({
    name: "the console uploads one for a control, and shows a refusal in the form",
    ignore: lacks("chromium"),
    async fn() {
      await api.createUser({ username: "admin", password: "correct horse" });
      await using browser = await browse(server.url);
      const page = await browser.open();
      await page.goto("/login?next=/compliance/soc2/CC1.1");
      await typeSignIn(page, "admin", "correct horse");
      await page.getByRole("button", { name: "Upload a document" }).click();
      const send = async (name) => {
        const buffer = Buffer.from(fixture("rack.jpg"));
        await page.setInputFiles("input[type=file]", { name, mimeType: "image/jpeg", buffer });
        await page.getByRole("button", { name: "Upload", exact: true }).click();
      };
      await send("rack.pdf");
      await page.getByText("does not match its name").waitFor();
      await send('机架 "1".jpg');
      await page.getByRole("link", { name: '机架 "1".jpg' }).waitFor();
      await page.getByText("Satisfied", { exact: true }).waitFor();
    },
  });

  await t.step("every route answers 503 on another secrets backend", async () => {
    await server.stop();
    Deno.writeTextFileSync(server.path("token"), "none");
    server.configure({ secrets: { backend: "vault", url: server.url, token_file: "token" } });
    await server.start();
    assert.equal(Object.keys(documentsApi).length, 10);
    for (const { method, path, body } of Object.values(documentsApi)) {
      const sent = { body: body && { framework: "soc2", control_id: "CC1.1" } };
      const { status } = await request(server, method, path.replace(/\{\w+\}/g, "x"), sent);
      assert.equal(status, 503, `${method} ${path}`);
    }
  });
});
