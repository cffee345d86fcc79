import { useDefaultTraefik } from '../../cluster/edge.ts';
import { installSlipway } from '../../harness/slipway.ts';

/** Runs Traefik on its default settings until it is disposed of. `install` reads the router's delay, so it runs again. */
export async function defaultRouter(): Promise<AsyncDisposable> {
  const restore = await useDefaultTraefik();
  await installSlipway('slipway-system');
  return {
    async [Symbol.asyncDispose]() {
      await restore();
      await installSlipway('slipway-system');
    },
  };
}
