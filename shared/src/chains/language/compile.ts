import { InputError } from '../../model/errors.ts';
import type { Effects } from './effects.ts';
import { parse } from './parse.ts';
import { Scope, type Shared } from './scope.ts';
import { compileStatements } from './statements.ts';
import { ElementError, type Program, type SectionName, type StateVariable } from './syntax.ts';
import { isCollection, zeroOf } from './types.ts';

const MAX_STATE_VARIABLES = 128;

export interface CompiledElement {
  /** The body of a function of `r` (the library) and `given` (the parameters) that returns `{ req, resp }`. */
  code: string;
  effects: Effects;
  state: StateVariable[];
  /** Strongly consistent variables that calls change. One that only init writes is the same in every copy. */
  strong: string[];
}

/** Parses, checks and compiles an element. `file` is for errors. */
export function compileElement(source: string, file: string): CompiledElement {
  try {
    return compileProgram(parse(source));
  } catch (error) {
    if (!(error instanceof ElementError)) throw error;
    throw new InputError({ file, ...error.at, isInCode: true, message: error.message });
  }
}

function compileProgram(program: Program): CompiledElement {
  const shared: Shared = { state: new Map(), metadata: new Map(), changed: new Set() };
  const before: string[] = [];
  const after: string[] = [];
  for (const [index, state] of program.state.entries()) {
    const { name, type } = state;
    if (shared.state.has(name)) throw new ElementError(`${name} is declared twice.`, state);
    if (index >= MAX_STATE_VARIABLES)
      throw new ElementError(`An element can have ${MAX_STATE_VARIABLES} state variables at most.`, state);
    const code = `s${index}`;
    const given = `given.get(${JSON.stringify(name)})`;
    shared.state.set(name, { type, code, state });
    before.push(`let ${code}=${isCollection(type) ? '' : `${given}??`}${zeroOf(type, state)};`);
    if (isCollection(type)) after.push(`${code}.fill(${given}??[]);`);
  }
  const [init, req, resp] = (['init', 'req', 'resp'] as SectionName[]).map((section) => {
    const scope = new Scope(shared, section, program[section].message);
    return { code: compileStatements(program[section].body, scope), effects: scope.effects };
  });
  return {
    code: `"use strict";${before.join('')}{${init!.code}}${after.join('')}return{req(c,m){${req!.code}},resp(c,m){${resp!.code}}}`,
    effects: { req: req!.effects, resp: resp!.effects },
    state: program.state,
    strong: [...shared.changed].filter(({ consistency }) => consistency === 'strong').map(({ name }) => name),
  };
}
