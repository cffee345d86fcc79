import { expect, test } from '@jest/globals';
import { draftOf, requestOf } from './draft.ts';

const variables = [
  { name: 'flavour', default: 'plain', last: 'mint' },
  { name: 'size', default: 'small' },
  { name: 'coupon' },
];
const draft = (change = {}) => ({ ...draftOf({ entityRef: 'shop', ref: ' ' }), ...change });
const typing = (typed) => draft({ typed: new Map(Object.entries(typed)) });
const adding = (...pairs) => draft({ added: pairs.map(([name, value]) => ({ name, value })) });

test('a launch that is left as it was offered keeps the last values, and follows the defaults', () => {
  expect(requestOf(draft(), { variables })).toEqual({ entityRef: 'shop', vars: { flavour: 'mint' } });
});

test('a launch that did not wait for the variables, or could not read them, keeps those in use', () => {
  expect(requestOf(draft()).vars).toBeUndefined();
  expect(requestOf(draft(), { variables: [] }).vars).toBeUndefined();
  expect(requestOf(draft(), { variables: [], problem: 'GitHub did not answer.' }).vars).toBeUndefined();
});

test('a variable can go back to its default, or be emptied', () => {
  expect(requestOf(typing({ flavour: 'plain', size: '', coupon: '' }), { variables }).vars).toEqual({ size: '' });
});

test("what was typed for another branch's variable is not sent, unless the variables are unknown", () => {
  expect(requestOf(typing({ colour: 'red' }), { variables: [] }).vars).toEqual({});
  expect(requestOf(typing({ colour: 'red' }), { variables: [], problem: 'No.' }).vars).toEqual({ colour: 'red' });
});

test('an added value is sent as it was typed', () => {
  expect(requestOf(adding(['', ''], [' flavour ', ' a=b ']), { variables }).vars).toEqual({ flavour: ' a=b ' });
});

test('an added variable is never dropped silently', () => {
  expect(() => requestOf(adding(['', 'mint']), { variables })).toThrow('has a value but no name');
  expect(() => requestOf(adding(['a', '1'], ['a ', '2']), { variables })).toThrow('The variable a is given twice');
});

test('a pinned environment, whose lifetime the form disables, is sent none', () => {
  const ttlOf = (pinned) => requestOf(draft({ ttl: '1h' }), { variables, existing: { pinned } }).ttl;
  expect([ttlOf(true), ttlOf(false)]).toEqual([undefined, '1h']);
});
