import { suggest } from '../../config/problems.ts';
import { Arguments } from './arguments.ts';
import { FUNCTIONS, NOT_OFFERED } from './functions.ts';
import type { Scope } from './scope.ts';
import { type CallExpression, ElementError, type Expression, type Name } from './syntax.ts';
import { BOOL, describeType, expectType, FLOAT, INT, isNumeric, isPlain, STRING, type Value } from './types.ts';

const CONSTANTS = new Map<string, Value>([
  ['inf', { type: INT, code: String(Number.MAX_SAFE_INTEGER) }],
  ['inf_f', { type: FLOAT, code: 'Infinity' }],
]);

/** Checks an expression's types, records its effects in the scope, and gives its JavaScript. */
export function compileExpression(expression: Expression, scope: Scope): Value {
  switch (expression.kind) {
    case 'int':
    case 'float':
    case 'string':
    case 'bool':
      return { type: { kind: expression.kind }, code: JSON.stringify(expression.value) };
    case 'name':
      return lookUp(expression, scope);
    case 'call':
      return compileCall(expression, scope);
    case 'pair': {
      const [first, second] = [expression.first, expression.second].map((part) => {
        const value = compileExpression(part, scope);
        if (isPlain(value.type) || ['Instant', 'Reply'].includes(value.type.kind)) return value;
        throw new ElementError(`A pair cannot hold ${describeType(value.type)}.`, part);
      }) as [Value, Value];
      return { type: { kind: 'pair', first: first.type, second: second.type }, code: `[${first.code},${second.code}]` };
    }
    case 'unary': {
      const operand = compileExpression(expression.operand, scope);
      if (expression.operator === 'not') return { type: BOOL, code: `(!${expectType(operand, BOOL, expression)})` };
      const type = operand.type.kind === 'int' ? INT : FLOAT;
      return { type, code: `(-${expectType(operand, type, expression)})` };
    }
    case 'binary':
      return compileBinary(expression, scope);
  }
}

function lookUp(at: Name, scope: Scope): Value {
  const found = scope.find(at.name) ?? CONSTANTS.get(at.name);
  if (found) return found;
  if (at.name === scope.message)
    throw new ElementError(`${at.name} is the message. Read it with get or get_rpc_header.`, at);
  throw new ElementError(`"${at.name}" has no value here.${suggest(at.name, scope.names())}`, at);
}

function compileCall(call: CallExpression, scope: Scope): Value {
  const compile = FUNCTIONS.get(call.name);
  if (compile) return compile(new Arguments(call, scope, (argument) => compileExpression(argument, scope)));
  if (NOT_OFFERED.includes(call.name)) {
    throw new ElementError(`${call.name} is not offered: a Service, not the proxy, chooses among replicas.`, call);
  }
  throw new ElementError(`There is no function "${call.name}".${suggest(call.name, [...FUNCTIONS.keys()])}`, call);
}

function compileBinary(expression: Expression & { kind: 'binary' }, scope: Scope): Value {
  const { operator } = expression;
  const left = compileExpression(expression.left, scope);
  const right = compileExpression(expression.right, scope);
  const join = (symbol: string): string => `(${left.code}${symbol}${right.code})`;
  const areNumbers = isNumeric(left.type) && isNumeric(right.type);
  const both = (kind: string): boolean => left.type.kind === kind && right.type.kind === kind;
  switch (operator) {
    case 'and':
    case 'or':
      if (both('bool')) return { type: BOOL, code: join(operator === 'and' ? '&&' : '||') };
      break;
    case '==':
    case '!=':
      if (areNumbers || both('string') || both('bool')) return { type: BOOL, code: join(`${operator}=`) };
      break;
    case '<':
    case '>':
    case '<=':
    case '>=':
      if (areNumbers || both('Instant')) return { type: BOOL, code: join(operator) };
      break;
    default:
      if (operator === '+' && both('string')) return { type: STRING, code: `r.small${join('+')}` };
      if (operator === '/' && both('int')) return { type: INT, code: `r.int${join('/')}` };
      if (areNumbers) return { type: both('int') ? INT : FLOAT, code: join(operator) };
  }
  const hint = left.isConvertible || right.isConvertible ? ' Turn text into a number with int(…) or float(…).' : '';
  throw new ElementError(
    `"${operator}" does not work on ${describeType(left.type)} and ${describeType(right.type)}.${hint}`,
    expression,
  );
}
