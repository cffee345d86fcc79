import { expect, test } from '@jest/globals';
import { errorForTask, progressForTask } from './task-log.ts';

const host = 'web-3f9a1c07be.preview.example';
const failure = (diagnosis) => ({ created: true, error: 'private', diagnosis: { events: [], logs: [], ...diagnosis } });

test("a task's error names the cause, without log lines, events or hosts", () => {
  const crash = { cause: 'crash', engine: 'web', summary: 'web exited.', logs: ['private'], events: ['private'] };
  expect(errorForTask(failure(crash), '/previews/shop')).toBe('web exited. Its page has the details: /previews/shop');
  for (const more of [{ cause: 'endpoint', engine: 'web' }, { cause: 'rejected' }])
    expect(errorForTask(failure({ ...more, summary: `${host} failed` }))).not.toMatch(/preview.example|private/);
});

test("a task's log has the engines' states and no note", () => {
  const progress = [{ message: `web: ${host} has no DNS record` }, { engine: 'web', message: 'ready' }];
  expect(progressForTask({ progress })).toEqual(['web: ready']);
});
