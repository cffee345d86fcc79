import path from 'node:path';
import type { Chart } from './chart.ts';

const BLOCK = /\{\{-?\s*(if|else|range|with|define|block|end)\b(.*?)\}\}/gs;
const SWITCH = /(?<!not\s+\(?\s*\$?)\.Values\.((?:\w+\.)*(?:enable|create|install)\w*|[\w.]+Enabled)\b(?!\.)/;

/**
 * The value that turns off a part of a chart, such as `rbac.create`: the innermost one in an `if` around the first
 * `marker` in the template. `file` is an object's origin.
 */
export function switchOf({ name, folder = name, files }: Chart, file: string, marker: string): string | undefined {
  const inChart = path.posix.relative(folder, file);
  const text = files.get(inChart)?.toString() ?? '';
  const position = text.indexOf(marker);
  const conditions: string[] = [];
  for (const [, keyword, condition = ''] of text.slice(0, Math.max(0, position)).matchAll(BLOCK)) {
    if (keyword === 'end' || keyword === 'else') conditions.pop();
    if (keyword !== 'end') conditions.push(keyword === 'if' && !/\bor\b/.test(condition) ? condition : '');
  }
  const key = conditions.map((condition) => SWITCH.exec(condition)?.[1]).findLast(Boolean);
  const subcharts = [...inChart.matchAll(/(?:^|\/)charts\/([^/]+)/g)].map(([, subchart]) => subchart);
  return key && (key.startsWith('global.') ? key : [...subcharts, key].join('.'));
}
