// What the core and the in-cluster seed program agree on.

/** With a number after it, ends the name of each part of a file that is too large for one ConfigMap. */
export const PART_SUFFIX = '.slipway-part-';

/** The program takes a list of these as JSON, in its first argument. */
export type SeedStep =
  CheckoutStep | ImageStep | { action: 'lendNode'; to: string } | { action: 'empty'; folder: string };

interface Destination {
  to: string;
  /** Another folder of the same volume, where the program notes which files it put in `to`. */
  record: string;
}

/** Brings the repository's files in a volume up to date. */
export interface CheckoutStep extends Destination {
  action: 'checkout';
  from: string[];
  /** The group that may write to the files. */
  group: number;
  /** Where another volume has held this one's content until now. */
  movedFrom?: string;
}

/** Copies a folder of the image that the program runs in. */
export interface ImageStep extends Destination {
  action: 'image';
  from: string;
  imageName: string;
}

/** The command that starts the Node.js in a `lendNode` step's folder. The loaders of glibc and musl both take it. */
export function lentNodeCommand(folder: string): [loader: string, ...args: string[]] {
  return [`${folder}/loader`, '--library-path', folder, `${folder}/node`];
}
