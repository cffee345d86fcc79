// These run real Helm but deploy nothing: the state that one plan would store is handed to the next.
import { createHash, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, expect, test } from '@jest/globals';
import { load } from '../../shared/src/commands/load.ts';
import { render } from '../../shared/src/commands/render.ts';
import { connect } from '../../shared/src/kube/cluster.ts';
import { planRevision } from '../../shared/src/plan/plan.ts';
import { packChart } from '../../shared/src/sources/helm/archive.ts';
import { toolsPath } from '../harness/cluster.ts';
import { confinedKubeconfig, repository } from '../harness/slipway.ts';

Object.assign(process.env, { KUBECONFIG: confinedKubeconfig, PATH: toolsPath });
const cluster = connect();
afterAll(() => cluster.close());

const chartFile = (name: string) => JSON.stringify({ apiVersion: 'v2', name, version: '1.0.0' });
const secret = (name: string, ...lines: string[]) =>
  `---\napiVersion: v1\nkind: Secret\nmetadata:\n  name: ${name}\nstringData:\n${lines.map((line) => `  ${line}\n`).join('')}`;
const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

/** Returns a function that plans the next commit of a chart with these files. Its lookups see the last plan's objects. */
function environment(stored = {}) {
  let state = { kept: {}, masks: [], timeline: [], good: undefined, ...stored };
  let commits = 0;
  return async (files: Record<string, string | Buffer>, { isNewCommit = true } = {}) => {
    const inChart = Object.entries({ 'Chart.yaml': chartFile('app'), ...files }).map(([file, text]) => [
      `chart/${file}`,
      text,
    ]);
    const directory = repository({ 'slipway.yaml': { sources: [{ helm: 'chart' }] }, ...Object.fromEntries(inChart) });
    let runs = 0;
    const run = (program, args, { cwd, env }) => {
      runs++;
      return execa(program, args, { cwd, env, extendEnv: false, reject: false });
    };
    const client = cluster.client.with(undefined);
    const get = client.get.bind(client);
    client.get = async (ref) =>
      state.good?.objects.find(({ object }) => object.kind === ref.kind && object.metadata.name === ref.name)?.object ??
      get(ref);
    const commit = { sha: String((commits += Number(isNewCommit))).padEnd(40, 'a') };
    const inputs = await load(
      { ...cluster, client },
      { identity: { repo: 'test/random', pr: 1 }, directory, commit, run },
    );
    const { revision, secrets } = planRevision(await render(cluster, { ...inputs, state }));
    state = JSON.parse(JSON.stringify({ ...state, ...secrets, kept: state.kept, good: revision }));
    const objects = revision.objects.filter(({ origin }) => origin).map(({ object }) => object);
    const entries = objects.flatMap(({ data = {} }) => Object.entries(data).map(([key, value]) => [key, atob(value)]));
    return { objects, values: Object.fromEntries(entries), runs, masks: secrets.masks, hash: revision.hash };
  };
}

test.concurrent(
  'every random function keeps its value, with one run of Helm, and none for an unchanged chart',
  async () => {
    const subchart = new Map(
      Object.entries({
        'Chart.yaml': chartFile('db'),
        'templates/a.yaml': secret('db', 'packed: {{ randAlpha 12 }}'),
      }).map(([file, text]) => [file, Buffer.from(text)]),
    );
    const files = {
      'charts/db-1.0.0.tgz': packChart(subchart),
      'values.yaml': 'token: "{{ randAlphaNum 12 }}"',
      'templates/a.yaml': `\ufeff{{- $ca := genCA "ca" 1 }}{{ $cert := genSignedCert "app" nil (list "app") 1 $ca }}\n${secret(
        'app',
        'piped: {{ 12 | randAscii | quote }}',
        'hashed: {{ randBytes 8 | sha1sum | quote }}',
        'operand: {{ default uuidv4 .Values.none }}',
        'sum: "{{ add 1 (randInt 0 99999999) }}"',
        'login: {{ htpasswd "ann" (randNumeric 9) | quote }}',
        'fromValues: {{ tpl .Values.token . | quote }}',
        'ca: {{ $ca.Cert | quote }}',
        'cert: {{ $cert.Cert | quote }}',
        'words: {{ "randAlphaNum 5 }} tpl" | quote }} {{/* uuidv4 */}}',
      )}`,
    };
    const deploy = environment();
    const first = await deploy(files);
    expect(first.values).toMatchObject({
      words: 'randAlphaNum 5 }} tpl',
      packed: expect.stringMatching(/^[a-z]{12}$/i),
      fromValues: expect.stringMatching(/^\w{12}$/),
    });
    expect(new X509Certificate(first.values.cert).verify(new X509Certificate(first.values.ca).publicKey)).toBe(true);
    const [same, next] = [await deploy(files, { isNewCommit: false }), await deploy(files)];
    expect([first.runs, same.runs, next.runs]).toEqual([1, 0, 1]);
    expect([same.hash, next.hash]).toEqual([first.hash, first.hash]);

    const { values } = await deploy({
      ...files,
      'templates/a.yaml': files['templates/a.yaml'].replace('(list "app")', '(list "www")'),
    });
    expect(values).toEqual({ ...first.values, cert: expect.anything() });
    expect(new X509Certificate(values.cert).subjectAltName).toBe('DNS:www');
    expect((await environment()(files)).values.packed).not.toBe(first.values.packed);
  },
);

test.concurrent('a password survives edits that move its call, and a new one is its own', async () => {
  const helper = { 'templates/_a.tpl': '{{ define "password" }}{{ randAlphaNum 16 }}{{ end }}' };
  const line = (key: string) => `${key}: {{ include "password" . | quote }}`;
  const deploy = environment();
  const first = await deploy({
    ...helper,
    'templates/a.yaml': secret('app', line('root'), line('user'), 'hidden: {{ randAlpha 9 | sha1sum | quote }}'),
  });
  const checksum = `sum: {{ include (print .Template.BasePath "/a.yaml") . | sha256sum | quote }}`;
  const second = await deploy({
    ...helper,
    'templates/a.yaml': secret(
      'app',
      line('added'),
      line('user'),
      line('root'),
      'hidden: {{ randAlpha 9 | sha1sum | quote }}',
    ),
    'templates/z.yaml': secret('other', checksum),
  });
  expect(second.values).toMatchObject(first.values);
  expect(Object.values(first.values)).not.toContain(second.values.added);

  const rewritten = secret(
    'app',
    'root: {{ $root | quote }}',
    'url: "db://root:{{ $root }}@db"',
    'hidden: {{ randAlpha 9 | sha1sum | quote }}',
  );
  const { values } = await deploy({ 'templates/moved.yaml': `{{ $root := randAlpha 20 }}\n${rewritten}` });
  const { root, hidden } = first.values;
  expect(values).toEqual({ root, hidden, url: `db://root:${root}@db` });
});

test.concurrent('a helper that looks its passwords up gives a later one a value of its own', async () => {
  const helper = `{{ define "password" }}{{ with dig "data" .key "" (lookup "v1" "Secret" .namespace "app") }}{{ b64dec . }}{{ else }}{{ randAlpha 16 }}{{ end }}{{ end }}`;
  const chart = (...keys: string[]) => ({
    'templates/_a.tpl': helper,
    'templates/a.yaml': secret(
      'app',
      ...keys.map((key) => `${key}: {{ include "password" (dict "key" "${key}" "namespace" .Release.Namespace) }}`),
    ),
  });
  const deploy = environment();
  const { root } = (await deploy(chart('root'))).values;
  const { values } = await deploy(chart('root', 'user'));
  expect(values.root).toBe(root);
  expect(values.user).not.toBe(root);
});

test.concurrent('a Job with a random name runs on each upgrade, and one for the install alone runs once', async () => {
  const job = (name: string) =>
    `---\napiVersion: batch/v1\nkind: Job\nmetadata:\n  name: ${name}\nspec: { template: { spec: { containers: [{ name: a, image: a }] } } }\n`;
  const files = {
    'templates/a.yaml': `${job('migrate-{{ randAlpha 5 | lower }}')}${job('sync-{{ .Release.Revision }}')}{{ if .Release.IsInstall }}\n${job('seed')}{{ end }}`,
  };
  const deploy = environment();
  const jobsOf = async () =>
    (await deploy(files)).objects
      .map(({ metadata }) => [metadata.name, metadata.annotations?.['slipway.dev/runs']])
      .sort();
  const revisions = [await jobsOf(), await jobsOf(), await jobsOf()];
  expect(new Set(revisions.map(([[name]]) => name)).size).toBe(3);
  expect(revisions[2].slice(1)).toEqual([
    ['seed', 'once'],
    ['sync-3', undefined],
  ]);
});

test.concurrent('a release that Slipway 0.1 stored is upgraded, and keeps every value that it had', async () => {
  const { template, kept, objects } = JSON.parse(
    readFileSync(join(import.meta.dirname, '../fixtures/sources/format-1-chart.json'), 'utf8'),
  );
  const stored = Object.fromEntries(
    objects.flatMap(({ object }) => Object.entries(object.data ?? {}).map(([key, value]) => [key, atob(value)])),
  );
  const deploy = environment({ kept, good: { objects } });
  const added = secret('later', 'hash: {{ $password | sha256sum | quote }}', 'revision: "{{ .Release.Revision }}"');
  const names = objects.map(({ object }) => object.metadata.name);
  for (const revision of ['2', '3']) {
    const next = await deploy({ 'templates/all.yaml': template + added });
    expect(next.values).toEqual({ ...stored, hash: sha256(stored.password), revision });
    expect(next.objects.map(({ metadata }) => metadata.name).sort()).toEqual([...names, 'later'].sort());
    if (revision === '3') expect(next.runs).toBe(1);
  }
});
