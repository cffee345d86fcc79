import { InputError } from '../../model/errors.ts';

/** Refuses a change that would hide data. `wayToKeep` says how to get there with the data. */
export function refuseChange(cause: string, wayToKeep: string, engine?: string): never {
  const flag = engine ? `--reset ${engine}` : '--reset';
  throw new InputError(
    `${cause}, so this deploy would hide data. Nothing was changed.\n` +
      `${wayToKeep}. To start with empty volumes instead, add \`${flag}\` to \`slipway up\`, or run \`slipway down\` and deploy again.`,
  );
}
