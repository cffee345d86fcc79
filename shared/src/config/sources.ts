import * as z from 'zod';
import { dnsName, flag, oneOrMany, text } from './scalars.ts';

const path = z.string().min(1, { error: 'must be a path' });

const helm = z.strictObject({
  chart: path.describe('A folder or archive of the repository, an `oci://` address, or the name of a chart in `repo`.'),
  repo: z
    .string()
    .regex(/^https?:\/\//, { error: 'must be an http or https address; for a registry, put oci://... in "chart"' })
    .optional()
    .describe('The chart repository that holds `chart`.'),
  version: text.optional().describe('The version of a remote chart. Default: the latest.'),
  release: dnsName
    .optional()
    .describe("The release's name, which most charts put in their names. Default: the chart's."),
  values: oneOrMany(z.union([path, z.record(z.string(), z.unknown())]))
    .default([])
    .describe('Values files, or values written in place. A later one wins.'),
  set: z
    .record(z.string().regex(/^[^=,\s]+$/, { error: 'must be a path such as image.tag' }), z.unknown())
    .default({})
    .describe('Single values by path, such as `image.tag`. They win over `values`.'),
});

const KINDS = ['compose', 'manifests', 'kustomize', 'helm'] as const;
const COMPOSE_OPTIONS = ['profiles', 'envFile', 'env', 'autoExpose'] as const;

const source = z
  .strictObject({
    compose: oneOrMany(path).optional().describe('A Compose file, or several that are merged in order.'),
    profiles: oneOrMany(text).optional().describe('With `compose`: the profiles to enable.'),
    envFile: oneOrMany(path).optional().describe('With `compose`: files of variables to read instead of `.env`.'),
    env: z
      .record(z.string(), text)
      .optional()
      .describe('With `compose`: variables to interpolate, over `vars` and `secrets`.'),
    autoExpose: flag
      .optional()
      .describe('With `compose`: give its web ports endpoints. Default: only if the config has no `expose`.'),
    skip: oneOrMany(text)
      .optional()
      .describe('What to leave out: Compose services, or objects as `Kind` or `Kind/name`.'),
    allowAddresses: oneOrMany(z.string().regex(/^[-\w$*(){}]+\.[-.a-z0-9]+$/, { error: 'must be SERVICE.NAMESPACE' }))
      .optional()
      .describe('Services in other namespaces that manifests, overlays and charts may name, as `SERVICE.NAMESPACE`.'),
    manifests: oneOrMany(path).optional().describe('Files or folders of Kubernetes objects, in YAML or JSON.'),
    kustomize: path.optional().describe('A folder with a kustomization.'),
    helm: z
      .preprocess((written) => (typeof written === 'string' ? { chart: written } : written), helm)
      .optional()
      .describe('A chart: its path, or details.'),
  })
  .superRefine((written, context) => {
    if (KINDS.filter((kind) => written[kind] !== undefined).length !== 1) {
      context.addIssue('needs exactly one of "compose", "manifests", "kustomize" and "helm"');
    }
    for (const key of COMPOSE_OPTIONS) {
      if (written[key] && !written.compose) {
        context.addIssue({ code: 'custom', path: [key], message: 'goes only with "compose"' });
      }
    }
  });

/** Where Kubernetes takes only text: a variable's value, a label or an annotation. */
const TAKES_TEXT = /(\d\]?\.value|(annotations|labels)\..+)$/i;

/** An expression gives text, and a template takes the text "false" for true. Helm's own --set makes it a boolean too. */
export function asHelmValue(path: string, text: string): string | boolean {
  return /^(true|false)$/.test(text) && !TAKES_TEXT.test(path) ? text === 'true' : text;
}

export const sourcesSchema = z.array(source);

export type Source = z.output<typeof source>;
export type HelmSource = z.output<typeof helm>;
