import { route } from "./route.ts";

/** Where an envoy runs, as `os/arch`. */
export const AGENT_PLATFORMS = [
  "linux/amd64",
  "linux/arm64",
  "darwin/amd64",
  "darwin/arm64",
  "windows/amd64",
] as const;
export type AgentPlatform = typeof AGENT_PLATFORMS[number];

export const bootstrapApi = {
  bootstrapScript: route({
    method: "GET",
    path: "/bootstrap",
    summary: "The shell script that installs and enrols an envoy",
    access: "public",
    response: { contentType: "text/x-shellscript" },
  }),
  bootstrapAgent: route({
    method: "GET",
    path: "/bootstrap/agent/{os}/{arch}",
    summary: "The envoy for a platform",
    access: "public",
    response: { contentType: "application/octet-stream" },
  }),
  bootstrapCa: route({
    method: "GET",
    path: "/bootstrap/ca.pem",
    summary: "The certificate of the fleet's authority",
    access: "public",
    response: { contentType: "application/x-pem-file" },
  }),
};
