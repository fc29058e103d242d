/** A secret as a backend holds it. */
export interface Secret {
  value: string;
  /** Changes whenever the value does, and tells nothing of it. */
  revision: string;
}

/** Where secrets are kept. Each method throws a 503 while that is locked or out of reach. */
export interface SecretBackend {
  read(path: string): Promise<Secret | undefined>;
  write(path: string, value: string): Promise<void>;
  /** Says whether there was such a secret. */
  remove(path: string): Promise<boolean>;
  /** In order. */
  list(): Promise<string[]>;
}
