import type { Engine } from '../../config/engine.ts';
import { parseImage } from '../../images/reference.ts';
import type { Translation } from './translation.ts';

/** For an image that can't be read: the official images' numbers, on Debian and then on Alpine. */
const USUAL_IDS = new Map([
  ['root', [0, 0]],
  ['nobody', [65534, 65534]],
  ['nogroup', [65534, 65533]],
  ['node', [1000, 1000]],
  ['www-data', [33, 82]],
  ['nginx', [101, 101]],
  ['postgres', [999, 70]],
  ['mysql', [999, 999]],
  ['mongodb', [999, 999]],
  ['redis', [999, 999]],
]);

const USER_STAGE = 'slipway-user';

/** Kubernetes takes only numbers for a user, where Docker looks a name up in the image. */
export async function userOf(translation: Translation): Promise<Pick<Engine, 'user' | 'build'>> {
  const { service, build, facts, inspector, pulledImage } = translation;
  // "${UID}:${GID}" gives a bare colon where neither is set.
  const user = service.user?.replace(/^:.*|:$/, '').replace(/(?<=^|:)root(?=:|$)/g, '0');
  if (!user || /^\d+(:\d+)?$/.test(user)) return { user: user || undefined, build };
  if (service.user === facts?.user) return { build };

  // An image that is yet to be built has no /etc/passwd to read, so it is built with that user.
  const recipe = build && /^[-\w.]+(:[-\w.]+)?$/.test(user) ? await inspector.recipe(build) : undefined;
  if (recipe) {
    const stage = build!.target ? `FROM ${build!.target} AS ${USER_STAGE}\n` : '';
    const inlineDockerfile = `${recipe.text}\n${stage}USER ${user}\n`;
    const ignorePatterns = recipe.contexts.get(undefined)?.patterns;
    return { build: { ...build!, inlineDockerfile, ignorePatterns, target: build!.target && USER_STAGE } };
  }
  const ids = pulledImage ? await inspector.resolveUser(pulledImage, user) : undefined;
  return { user: ids ? `${ids.uid}:${ids.gid}` : guessIds(user, translation), build };
}

function guessIds(
  user: string,
  { service, image, pulledImage = image, facts, inspector, note, refuse }: Translation,
): string | undefined {
  if (facts?.digest && !inspector.failureOf(pulledImage))
    return void refuse('user', `is "${service.user}", and ${pulledImage} has no such user or group`);
  const column = parseImage(image).tag?.includes('alpine') ? 1 : 0;
  const ids = user.split(':').map((name) => (/^\d+$/.test(name) ? name : USUAL_IDS.get(name)?.[column]));
  if (ids.includes(undefined)) {
    const advice = 'Write its UID, or give the registry\'s sign-in under "registries"';
    return void refuse(
      'user',
      `is "${service.user}", but Kubernetes takes only numbers, and ${pulledImage} could not be read to look it up. ${advice}`,
    );
  }
  note(
    `its image could not be read, so the user ${service.user} is taken to be ${ids.join(':')}, as in the official images.`,
  );
  return ids.join(':');
}
