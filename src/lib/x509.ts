/** The certificate library, with the polyfill that it needs loaded first. Slow to import. */
import "reflect-metadata";
export * from "@peculiar/x509";
