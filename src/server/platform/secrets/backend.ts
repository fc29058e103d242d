import { MusterError } from "../../../lib/errors.ts";

/** A secret as a backend holds it. */
export interface Secret {
  value: string;
  /** Changes whenever the value does, and tells nothing of it. */
  revision: string;
}

/** A 503 from a backend that is there, and denies one path. Others may still be read. */
export class Denial extends MusterError {
  constructor(message: string) {
    super("unavailable", message);
  }
}

/** Where secrets are kept. Each method throws a 503 while that is locked or out of reach. */
export interface SecretBackend {
  /** Whether `entry#field` is a part of `entry`, and not a secret apart. */
  readonly hasFields: boolean;
  read(path: string): Promise<Secret | undefined>;
  write(path: string, value: string): Promise<void>;
  /** Says whether there was such a secret. */
  remove(path: string): Promise<boolean>;
  /** In order. */
  list(): Promise<string[]>;
}
