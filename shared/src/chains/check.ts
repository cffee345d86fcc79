import path from 'node:path';
import { Checkout } from '../config/checkout.ts';
import { compileElement } from './language/compile.ts';
import { describeEffects } from './language/effects.ts';

/** Says what the element in a file does to a call, or throws an InputError with the place of its first mistake. */
export async function checkElement(file: string): Promise<string> {
  // The file is the user's own choice, so it may be anywhere.
  const everywhere = await Checkout.open(path.parse(path.resolve(file)).root);
  return describeEffects(compileElement(await everywhere.text(path.resolve(file)), file).effects);
}
