import { amountOf } from '../../kube/quantity.ts';
import { LimitError } from '../../model/errors.ts';
import type { Pass } from '../draft.ts';
import { totalStorage } from '../summary.ts';
import { checkResetScope, historyOf } from './history.ts';
import { keepData } from './keep-data.ts';
import { claimMountsOf, claimsOf } from './mounts.ts';

export const keepEarlierData: Pass = (draft, { previous, reset }) => {
  const last = previous.failed ?? previous.good;
  if (reset && last) checkResetScope(reset, last);
  const { objects, data, notes } = keepData(draft.objects, historyOf(last, reset));
  Object.assign(draft, { objects, data });
  draft.notes.push(...notes);
};

/** The volumes that are kept for their data count against the quota, beside those that the config asks for. */
export const checkKeptStorage: Pass = ({ objects, data }, { settings }) => {
  if (!data) return;
  const unused = new Map(data.unused.flatMap((mount) => claimsOf(mount).map((claim) => [claim, mount] as const)));
  const sizes = [...unused.values()].map(({ spec }) => amountOf(spec?.resources?.requests?.storage ?? 0));
  const total = sizes.reduce((sum, size) => sum + size, totalStorage(objects.map(({ object }) => object)));
  if (total <= amountOf(settings.limits.storage)) return;

  const overruled = claimMountsOf(objects.map(({ object }) => object)).filter(
    ({ claim }) =>
      data.declared[`PersistentVolumeClaim/${claim}`] === null && !Object.values(data.renamed).includes(claim),
  );
  const kept = [...unused.values(), ...overruled];
  const claims = [...new Set(kept.map(({ claim }) => claim))].join(', ');
  const engines = [...new Set(kept.map(({ workload }) => workload))].join(' ');
  throw new LimitError(
    `The config's volumes and the data that is kept from earlier deploys (${claims}) pass the storage quota of ${settings.limits.storage}. Nothing was changed.\n` +
      `To drop that data, add \`--reset ${engines}\` to \`slipway up\`. To keep it, lower the "size" of the new volumes.`,
  );
};
