/** The version that the server, the CLI and the envoy report. */
export const VERSION = "0.1.0";
