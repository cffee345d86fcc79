// Any user of the portal may open a template's task, whatever Slipway's permissions say. So a task gets none of the
// application's output and none of its addresses: those stay on the environment's page.
import type { Launch } from '@slipway/core/browser';

/** The states of builds and engines. The other entries of a launch's progress can name its hosts. */
export function progressForTask({ progress }: Launch): string[] {
  return progress.flatMap(({ engine, build, state, message }) => {
    // A build's steps quote its Dockerfile.
    if (build) return message === state ? `${build}: ${state}` : [];
    return engine ? `${engine}: ${message}` : [];
  });
}

export function errorForTask({ created, error, diagnosis }: Launch, link: string): string | undefined {
  if (!diagnosis) return error;
  const isAboutPods = diagnosis.engine !== undefined && diagnosis.cause !== 'endpoint';
  const cause = isAboutPods ? diagnosis.summary : `The launch failed (${diagnosis.cause}).`;
  return `${cause} ${created ? `Its page has the details: ${link}` : 'Previews shows you the details.'}`;
}
