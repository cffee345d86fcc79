import path from 'node:path';
import type { Mount } from '../../config/engine.ts';
import { filesOf, readMount } from '../../config/mounts.ts';
import { isOutside } from './file.ts';
import type { Translation } from './translation.ts';
import type { Storage } from './volumes.ts';

type Section = 'configs' | 'secrets';

export async function addConfigsAndSecrets(storage: Storage, translation: Translation): Promise<void> {
  for (const section of ['configs', 'secrets'] as const) {
    for (const { source, target = source, mode } of translation.service[section] ?? []) {
      const mount = await contentOf(section, source, translation);
      if (!mount) continue;
      const at = path.posix.resolve(section === 'secrets' ? '/run/secrets' : '/', target);
      storage.files[at] = mount;
      if (!mode || 'folder' in mount) continue;
      // YAML has read 0555 as a number already, and left "0555" as text.
      const bits = parseInt(mode.replace('o', ''), mode.startsWith('0') ? 8 : 10);
      if ((bits & 0o006) !== 0o004)
        translation.note(`${at} is read-only and readable by every user, whatever its mode.`);
      mount.executable = (bits & 0o111) !== 0;
    }
  }
}

async function contentOf(section: Section, name: string, translation: Translation): Promise<Mount | void> {
  const { project, values, checkout, service, refuse } = translation;
  if (!Object.hasOwn(project[section], name))
    return refuse(section, `names "${name}", which is not under the file's "${section}"`);
  const { file, environment, content, template_driver: template } = project[section][name]!;
  if (template) return refuse(section, `names "${name}", whose template_driver only Swarm has. Use "content"`);
  const secret = section === 'secrets';
  if (file && !isOutside(file) && (await checkout.locate(file, service.origins[section]))) {
    const mount = await readMount(checkout, file, service.origins[section]);
    for (const one of Object.values(filesOf(mount))) one.secret = secret;
    return mount;
  }
  const variable = variableOf(name, environment);
  const text = content ?? values.get(variable);
  if (text !== undefined) return { content: text, executable: false, secret };
  const lack = file ? `whose file ${file} is not in the repository` : 'which has no value';
  refuse(section, `names "${name}", ${lack}. Supply ${variable} in "${secret ? 'secrets' : 'vars'}"`);
}

/** A secret's file is seldom committed, so a value of its name stands in for it. */
export function variableOf(name: string, environment?: string): string {
  return environment ?? name.toUpperCase().replace(/\W/g, '_');
}
