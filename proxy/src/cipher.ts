import { createCipheriv, createDecipheriv, createHash, randomBytes } from 'node:crypto';
import { StatusError } from './statuses.ts';

const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const MAX_LENGTH = 1024 * 1024;

function keyOf(password: string): Buffer {
  return createHash('sha256').update(password).digest();
}

/** AES-256-GCM, as base64url of nonce, tag and text. An absent field is empty, and stays absent. */
export function encrypt(text: string, password: string): string {
  if (!text) return '';
  if (text.length > MAX_LENGTH) throw new StatusError(413, 'The text to encrypt is longer than the limit of 1 MiB.');
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv('aes-256-gcm', keyOf(password), nonce);
  const sealed = [cipher.update(text), cipher.final()];
  return Buffer.concat([nonce, cipher.getAuthTag(), ...sealed]).toString('base64url');
}

export function decrypt(text: string, password: string): string {
  if (!text) return '';
  const bytes = Buffer.from(text, 'base64url');
  try {
    const nonce = bytes.subarray(0, NONCE_BYTES);
    const cipher = createDecipheriv('aes-256-gcm', keyOf(password), nonce, { authTagLength: TAG_BYTES });
    cipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    return Buffer.concat([cipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), cipher.final()]).toString();
  } catch {
    throw new StatusError(400, 'The text was not encrypted with this key.');
  }
}
