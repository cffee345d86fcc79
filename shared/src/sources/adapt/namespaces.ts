import { isType, TYPES } from '../../kube/resources.ts';
import type { PlannedObject } from '../../config/context.ts';
import { replaceTexts } from '../texts.ts';
import type { Note } from './report.ts';

const HOST = /(?<![-\w])([a-z0-9][-a-z0-9]{0,62})\.([a-z0-9][-a-z0-9]{0,62})(?=\.svc\b|:\d)/g;

/** Left as it is, `db.production.svc` would lead a preview to production's database. */
export function followServices(steps: PlannedObject[], namespace: string, note: Note): void {
  const moved = new Set(
    steps.flatMap(({ object }) =>
      isType(object, TYPES.service) ? [`${object.metadata.name}.${object.metadata.namespace || 'default'}`] : [],
    ),
  );
  for (const { object } of steps) {
    const changed = new Set<string>();
    const follow = (host: string, service: string): string => {
      if (!moved.has(host) || host === `${service}.${namespace}`) return host;
      changed.add(host);
      return `${service}.${namespace}`;
    };
    replaceTexts(object, (text, path) => {
      if (/^\/metadata\/|\/(labels|matchLabels|selector)\/|\/image$/.test(path)) return text;
      const whole = /^(\w+:\/\/)?(([-a-z0-9]+)\.[-a-z0-9]+)(\/.*)?$/.exec(text);
      const isHost = whole && (whole[1] ?? /(host|addr|server)[^/]*(\/value)?$/i.test(path));
      return isHost ? `${whole[1] ?? ''}${follow(whole[2]!, whole[3]!)}${whole[4] ?? ''}` : text.replace(HOST, follow);
    });
    if (changed.size) note(object, `names the environment's own Service in place of ${[...changed].join(', ')}`);
  }
}
