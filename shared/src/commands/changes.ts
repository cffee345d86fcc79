import { keyOf } from '../kube/object.ts';
import type { Revision } from '../plan/plan.ts';
import type { Changes } from './requests.ts';

/** What `next` does to the objects of `last`, by key. */
export function compare(last: Revision | undefined, next: Revision): Changes & { unchanged: string[] } {
  const before = new Map(last?.objects.map((step) => [keyOf(step.object), step]));
  const changes: ReturnType<typeof compare> = { created: [], updated: [], removed: [], unchanged: [] };
  for (const { object } of next.objects) {
    const key = keyOf(object);
    const old = before.get(key);
    const isSame = old?.inPlace || JSON.stringify(old?.object) === JSON.stringify(object);
    changes[!old ? 'created' : isSame ? 'unchanged' : 'updated'].push(key);
    before.delete(key);
  }
  return { ...changes, removed: [...before.keys()] };
}
