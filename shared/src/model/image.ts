/** What an image says of itself in its config. For one that is yet to be built, what its Dockerfile will put there. */
export interface ImageFacts {
  /** Absent until the image is built. */
  digest?: string;
  ports: { port: number; protocol: 'tcp' | 'udp' }[];
  volumes: string[];
  healthcheck?: ImageHealthcheck;
  /** As written: a name or a number, with or without a group. */
  user?: string;
  env: Record<string, string>;
  workingDir: string;
  entrypoint: string[];
  cmd: string[];
  /** For a built image: files and folders of the checkout, and where the image holds them. */
  copies?: { from: string; to: string }[];
  /** The image is built on one that could not be read, so only the Dockerfile's own words are known. */
  partial?: true;
}

export interface ImageHealthcheck {
  /** `CMD` and a program's words, or `CMD-SHELL` and one line. */
  test: string[];
  intervalMs?: number;
  timeoutMs?: number;
  startPeriodMs?: number;
  retries?: number;
}

/** An account at a registry. */
export interface RegistryLogin {
  username: string;
  password: string;
}

/** The result of a build. */
export interface BuiltImage {
  /** By digest. */
  image: string;
  how: 'reused' | 'patched' | 'built';
}
