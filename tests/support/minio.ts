import { freePort, Process, until } from "./mod.ts";

/** A real S3 server with one bucket, on loopback. It looks for no update and reports to nobody. */
export async function startMinio(scratch) {
  const [port, home] = [freePort(), scratch.write({}, "minio")];
  const data = scratch.write({}, "minio/data/fleet").replace(/\/fleet$/, "");
  const [access_key_id, secret_access_key] = ["muster", "not-a-real-secret"];
  const process = new Process(["minio", "server", data, "--address", `127.0.0.1:${port}`], {
    env: {
      HOME: home,
      MINIO_UPDATE: "off",
      MINIO_BROWSER: "off",
      MINIO_CALLHOME_ENABLE: "off",
      MINIO_ROOT_USER: access_key_id,
      MINIO_ROOT_PASSWORD: secret_access_key,
    },
  });
  await until("MinIO is up", () => {
    if (!process.running) throw new Error(process.stdout + process.stderr);
    return (process.stdout + process.stderr).includes("API: http");
  });
  return {
    settings: { endpoint: `http://127.0.0.1:${port}`, access_key_id, secret_access_key },
    env: { AWS_ACCESS_KEY_ID: access_key_id, AWS_SECRET_ACCESS_KEY: secret_access_key },
    [Symbol.asyncDispose]: () => process[Symbol.asyncDispose](),
  };
}
