import { isUtf8 } from 'node:buffer';
import type { KubeObject } from '../kube/object.ts';
import { isType, TYPES } from '../kube/resources.ts';
import { isMapping } from './documents.ts';

/** Changes every text in an object, in place. A Secret's data is seen decoded. A list's item goes by its name, if it has one. */
export function replaceTexts(object: KubeObject, replace: (text: string, path: string) => string): void {
  const visit = (node: object, at: string): void => {
    for (const [key, child] of Object.entries(node) as [string, unknown][]) {
      const step = Array.isArray(node) && isMapping(child) && typeof child.name === 'string' ? child.name : key;
      const path = `${at}/${step}`;
      if (child && typeof child === 'object') visit(child, path);
      if (typeof child !== 'string') continue;
      const isBase64 = at === '/binaryData' || (at === '/data' && isType(object, TYPES.secret));
      const bytes = isBase64 ? Buffer.from(child, 'base64') : undefined;
      const isEncoded = bytes !== undefined && isUtf8(bytes);
      const before = isEncoded ? bytes.toString() : child;
      const after = replace(before, path);
      if (after !== before)
        (node as Record<string, unknown>)[key] = isEncoded ? Buffer.from(after).toString('base64') : after;
    }
  };
  visit(object, '');
}

/** Every text in an object, as `replaceTexts` sees them. */
export function textsOf(object: KubeObject): { path: string; text: string }[] {
  const texts: { path: string; text: string }[] = [];
  replaceTexts(object, (text, path) => {
    texts.push({ path, text });
    return text;
  });
  return texts;
}
