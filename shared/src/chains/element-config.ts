import { replaceReferences } from '../config/references.ts';
import type { Chain, Element } from './chain.ts';
import { acts } from './language/effects.ts';
import type { ElementConfig, Given, Scalar } from '../model/proxy.ts';

/** What a proxy needs to run an element. `valueOf` gives the secrets and URLs that its parameters name. */
export function configureElement(
  { name: chain, selector, methods }: Pick<Chain, 'name' | 'selector' | 'methods'>,
  { name, code, given, effects: { req, resp } }: Element,
  valueOf: (reference: string) => string,
): ElementConfig {
  const resolve = (value: Scalar): Scalar => (typeof value === 'string' ? replaceReferences(value, valueOf) : value);
  const resolveAll = (value: Given): Given =>
    Array.isArray(value) ? value.map(([key, item]) => [resolve(key), resolve(item)]) : resolve(value);
  return {
    chain,
    name,
    code,
    given: given.map(([variable, value]) => [variable, resolveAll(value)]),
    selector,
    methods: req.needsBody || resp.needsBody ? methods : undefined,
    needsRequestBody: req.needsBody,
    needsReplyBody: resp.needsWhole ? 'any' : resp.needsBody ? 'fields' : undefined,
    awaitsOutcome: resp.reads.has('status') && !acts(resp),
  };
}
