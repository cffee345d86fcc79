import { execFile } from 'node:child_process';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { InputError, SlipwayError } from '../model/errors.ts';
import type { RunProgram } from '../config/spec.ts';
import type { SourceContext } from './rendering.ts';

export const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;
const MAX_SOURCE_BYTES = 64 * 1024 * 1024;
const MAX_SECONDS = 120;

const DEMANDS_VALUE = /^execution error .*\b(required|must be (set|specified|provided)|provide|specify)\b/is;

const ALWAYS_PASSED = /^(PATH|SystemRoot|SSL_CERT_(FILE|DIR)|(HTTPS?|NO|ALL)_PROXY)$/i;
/** Where a runner keeps its sign-ins to registries and Git hosts. */
const PASSED_ON_A_RUNNER =
  /^(HOME|USERPROFILE|APPDATA|XDG_\w+|DOCKER_CONFIG|SSH_AUTH_SOCK|HELM_(REGISTRY_CONFIG|REPOSITORY_\w+|(CONFIG|CACHE|DATA)_HOME))$/;

const runAsChild: RunProgram = (program, args, { cwd, env, input, signal }) =>
  new Promise((resolve, reject) => {
    const options = { cwd, env, signal, killSignal: 'SIGKILL', maxBuffer: MAX_OUTPUT_BYTES } as const;
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (error && typeof error.code !== 'number') reject(error);
      else resolve({ exitCode: Number(error?.code ?? 0), stdout, stderr });
    });
    child.stdin!.on('error', () => undefined).end(input);
  });

/** A private folder that holds checked copies of what a program may read. The program never sees the checkout. */
export class Workspace {
  readonly root: string;
  readonly #context: SourceContext;
  #bytes = 0;

  private constructor(root: string, context: SourceContext) {
    this.root = root;
    this.#context = context;
  }

  static async use<T>(context: SourceContext, work: (workspace: Workspace) => Promise<T>): Promise<T> {
    const root = await mkdtemp(path.join(tmpdir(), 'slipway-'));
    try {
      return await work(new Workspace(root, context));
    } finally {
      await rm(root, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  /** Returns the absolute path of an empty folder. */
  newFolder(): Promise<string> {
    return mkdtemp(path.join(this.root, 'folder-'));
  }

  /** Counts bytes of the source's files against the limit. */
  count(bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes > MAX_SOURCE_BYTES)
      throw new InputError({
        ...this.#context.from,
        message: "This source's files are larger than the limit of 64 MiB.",
      });
  }

  /** Returns the absolute path. */
  async write(file: string, content: string | Uint8Array): Promise<string> {
    const absolute = path.join(this.root, file);
    await mkdir(path.dirname(absolute), { recursive: true });
    await writeFile(absolute, content);
    return absolute;
  }

  /** Returns the program's output. */
  async run(program: 'helm' | 'kustomize', args: string[]): Promise<string> {
    const {
      request: { run = runAsChild, allowedRemotes },
      signal: outer,
      from,
    } = this.#context;
    const passed = Object.entries(process.env).filter(
      ([name]) => ALWAYS_PASSED.test(name) || (!allowedRemotes && PASSED_ON_A_RUNNER.test(name)),
    );
    const nowhere = path.join(this.root, 'none');
    const env = {
      HOME: this.root,
      ...Object.fromEntries(passed),
      TMPDIR: this.root,
      KUBECONFIG: nowhere,
      KUBECACHEDIR: path.join(this.root, 'cache'),
      HELM_PLUGINS: nowhere,
      GIT_TERMINAL_PROMPT: '0',
    };
    const limit = AbortSignal.timeout(MAX_SECONDS * 1000);
    const signal = outer ? AbortSignal.any([outer, limit]) : limit;
    const tooLarge = (): InputError =>
      new InputError({ ...from, message: `${program} printed more than the limit of 16 MiB.` });

    const { exitCode, stdout, stderr } = await run(program, args, { cwd: this.root, env, signal }).catch(
      (error: NodeJS.ErrnoException) => {
        outer?.throwIfAborted();
        if (limit.aborted)
          throw new InputError({
            ...from,
            message: `${program} took longer than the limit of ${MAX_SECONDS} seconds.`,
          });
        if (error.code === 'ENOENT')
          throw new SlipwayError(
            `This source needs the program ${program}, which is not on the PATH. Install it where Slipway runs.`,
          );
        throw error.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER' ? tooLarge() : error;
      },
    );
    if (stdout.length > MAX_OUTPUT_BYTES) throw tooLarge();
    if (exitCode === 0) return stdout;
    const reason = stderr
      .replaceAll(path.join(this.root, 'repository', path.sep), '')
      .replaceAll(this.root + path.sep, '')
      .replace(/^Error: |\s*Use --debug flag.*/gm, '');
    // Whole lines only: half of a secret would escape masking.
    const lines = reason.trim().split('\n').slice(0, 20);
    if (program === 'helm' && DEMANDS_VALUE.test(reason))
      lines.push('Give the value under "set" of this source\'s "helm". A password can be ${{ generated.NAME }}.');
    throw new InputError({ ...from, message: `${program} failed: ${lines.join('\n')}` });
  }
}
