import path from 'node:path';
import protobuf, { type Namespace, type Service, type Type } from 'protobufjs';
import { InputError, messageOf } from '../model/errors.ts';
import type { Checkout } from '../config/checkout.ts';
import { suggest } from '../config/problems.ts';
import { type Chain, refusal } from './chain.ts';
import { matchesRpc, type ProtoField, type ProtoMessage, type ProtoMethods } from '../model/proxy.ts';

const MAX_FILES = 200;

type Covered = Pick<Chain, 'elements' | 'selector' | 'method' | 'site'>;

/** For each method that a chain covers, where the fields that its elements use lie on the wire. */
export async function loadProto(file: string, checkout: Checkout, chain: Covered): Promise<ProtoMethods> {
  const all = servicesIn(await parseWithImports(file, checkout)).flatMap((service) =>
    service.methodsArray.map((method) => ({ service, method, route: `/${service.fullName.slice(1)}/${method.name}` })),
  );
  const { rpc } = chain.selector;
  const covered = all.filter(({ route }) => rpc === undefined || matchesRpc(route, rpc));
  if (!all.length) throw refusal(chain.site, ['proto'], `is ${file}, which declares no service`);
  if (!covered.length) {
    const names = all.map(({ method }) => method.name);
    throw refusal(
      chain.site,
      ['method'],
      `is "${chain.method}", which ${file} does not declare.${suggest(chain.method!, names)}`,
    );
  }

  const describe = (section: 'req' | 'resp'): (ProtoMessage | undefined)[] => {
    const types = covered.map(({ service, method }) => ({
      type: service.lookup(section === 'req' ? method.requestType : method.responseType, [
        protobuf.Type,
      ]) as Type | null,
      isStream: section === 'req' ? method.requestStream : method.responseStream,
    }));
    const names = chain.elements.flatMap(({ name, effects }) =>
      [...effects[section].fields].map((field) => {
        if (types.some(({ type }) => locate(type, field.split('.')))) return field;
        const known = [...new Set(types.flatMap(({ type }) => Object.keys(type?.fields ?? {})))];
        const message = `has no single text, number, bool or enum "${field}" in a ${section === 'req' ? 'request' : 'reply'}, and the element ${name} uses it.`;
        throw refusal(
          chain.site,
          ['proto'],
          message +
            suggest(
              field,
              known.filter((other) => other !== field),
            ),
        );
      }),
    );
    return types.map(({ type, isStream }) => {
      const fields = names.map((name) => [name, locate(type, name.split('.'))] as const);
      return isStream ? undefined : (Object.fromEntries(fields.filter(([, field]) => field)) as ProtoMessage);
    });
  };
  const [requests, replies] = [describe('req'), describe('resp')];
  return Object.fromEntries(
    covered.map(({ route }, index) => [route, { request: requests[index], reply: replies[index] }]),
  );
}

/** An import that the repository lacks, such as Google's annotations, matters only to a field that lies in it. */
async function parseWithImports(first: string, checkout: Checkout): Promise<Namespace> {
  const root = new protobuf.Root();
  const files = new Set([first]);
  for (const file of files) {
    if (files.size > MAX_FILES)
      throw new InputError({ file: first, message: `It imports more than the limit of ${MAX_FILES} files.` });
    const text = await checkout.text(file);
    let imports;
    try {
      imports = protobuf.parse(text, root, { keepCase: true }).imports ?? [];
    } catch (error) {
      const line = Number(/line (\d+)/.exec(messageOf(error))?.[1]) || undefined;
      throw new InputError({ file, line, message: `This is not a valid .proto file: ${messageOf(error)}.` });
    }
    // protoc's include path is not known, so each folder above the file is tried.
    const folders = file
      .split('/')
      .map((_, depth, parts) => parts.slice(0, depth).join('/'))
      .reverse();
    for (const name of imports) {
      const candidates = folders
        .map((folder) => path.posix.join(folder, name))
        .filter((one) => !/^(\.\.|\/)/.test(one));
      const found = await Promise.all(candidates.map((candidate) => checkout.locate(candidate)));
      if (found.some(Boolean)) files.add(candidates[found.findIndex(Boolean)]!);
    }
  }
  return root;
}

function servicesIn(namespace: Namespace): Service[] {
  return namespace.nestedArray.flatMap((child) =>
    child instanceof protobuf.Service ? [child] : child instanceof protobuf.Namespace ? servicesIn(child) : [],
  );
}

function locate(type: Type | null, [name, ...deeper]: string[]): ProtoField | undefined {
  // AppNet's own samples read 'body' from a message whose field is Body.
  const field =
    type?.fieldsArray.find((candidate) => candidate.name === name) ??
    type?.fieldsArray.find((candidate) => candidate.name.toLowerCase() === name!.toLowerCase());
  if (!field || field.repeated || field.map) return undefined;
  if (Object.hasOwn(protobuf.types.basic, field.type))
    return deeper.length ? undefined : { numbers: [field.id], type: field.type };
  const inner = type!.lookup(field.type, [protobuf.Type, protobuf.Enum]);
  if (inner instanceof protobuf.Enum)
    return deeper.length ? undefined : { numbers: [field.id], type: 'int32', names: { ...inner.values } };
  const rest = deeper.length ? locate(inner as Type | null, deeper) : undefined;
  return rest && { ...rest, numbers: [field.id, ...rest.numbers] };
}
