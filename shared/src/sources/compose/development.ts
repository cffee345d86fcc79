import { contains } from '../../config/mounts.ts';
import type { Project, Service } from './model.ts';

const DEVELOPMENT = /(^|[-_])(dev|develop(ment)?|local|debug)([-_]|$)/i;
const MODE_VARIABLE = /^(NODE|APP|RAILS|RACK|FLASK|MIX)_ENV$|^(ASPNETCORE|DOTNET)_ENVIRONMENT$/;

/**
 * An override file often switches a service to its Dockerfile's stage for hot reloading. A preview is to show what
 * will ship, so that switch is left out, with what belongs to it. Returns the services for which it was.
 */
export function dropDevelopmentStages(base: Project, override: Record<string, Service>): string[] {
  const switched = Object.keys(override).filter((name) => {
    const [own, target] = [base.services[name]?.build, override[name]!.build?.target];
    return own && target && DEVELOPMENT.test(target) && !DEVELOPMENT.test(own.target ?? '');
  });
  for (const name of switched) {
    const { build, command: _command, entrypoint: _entrypoint, environment, volumes = [], ...rest } = override[name]!;
    const context = base.services[name]!.build!.context ?? '.';
    const sources = volumes.filter(
      ({ type, source = '', target }) =>
        type === 'bind' && (contains(context, source) || contains(source, context)) && !holdsData(source, target),
    );
    const isForSources = ({ type, target }: (typeof volumes)[number]): boolean =>
      type === 'volume' && sources.some((mount) => contains(mount.target, target)) && !holdsData(target);
    const variables = Object.entries(environment ?? {}).filter(([key]) => !MODE_VARIABLE.test(key));
    override[name] = {
      ...rest,
      build: { ...build, target: undefined },
      environment: Object.fromEntries(variables),
      volumes: volumes.filter((mount) => !sources.includes(mount) && !isForSources(mount)),
    };
  }
  return switched;
}

function holdsData(...paths: string[]): boolean {
  return paths.some((path) => /(^|\/)(data|db|storage|uploads?|media|files)(\/|$)/i.test(path));
}
