import { ConflictError } from '../model/errors.ts';
import type { KubeObject } from '../kube/object.ts';
import { FORMAT, LABEL } from '../kube/labels.ts';

export function isNewerFormat({ metadata }: KubeObject): boolean {
  return Number(metadata.labels?.[LABEL.format]) > FORMAT;
}

/** Stops this version from reading, and so from rewriting, what a later one stored. */
export function checkFormat(object: KubeObject, what: string): void {
  if (!isNewerFormat(object)) return;
  const format = object.metadata.labels?.[LABEL.format];
  throw new ConflictError(
    `${what} is stored in format ${format}, and this version of Slipway reads format ${FORMAT}. Upgrade Slipway.`,
  );
}
