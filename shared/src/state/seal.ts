import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { sign } from '../config/sign.ts';

const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts a value for readers of the installation's salt. It opens only under the name that it was sealed for. */
export function seal(value: object, settings: { salt: string }, name: string): string {
  const iv = randomBytes(IV_BYTES);
  const cipher = createCipheriv(CIPHER, keyFor(settings, name), iv);
  const encrypted = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
  return Buffer.concat([iv, cipher.getAuthTag(), encrypted]).toString('base64');
}

/** Throws if the text was changed, or was sealed with another salt or for another name. */
export function unseal(sealed: string, settings: { salt: string }, name: string): object {
  const bytes = Buffer.from(sealed, 'base64');
  const iv = bytes.subarray(0, IV_BYTES);
  const decipher = createDecipheriv(CIPHER, keyFor(settings, name), iv, { authTagLength: TAG_BYTES });
  decipher.setAuthTag(bytes.subarray(IV_BYTES, IV_BYTES + TAG_BYTES));
  const text = Buffer.concat([decipher.update(bytes.subarray(IV_BYTES + TAG_BYTES)), decipher.final()]);
  return JSON.parse(text.toString()) as object;
}

function keyFor(settings: { salt: string }, name: string): Buffer {
  return Buffer.from(sign(settings, 'seal', name), 'hex');
}
