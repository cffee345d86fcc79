import { doctor, type Finding, SlipwayError } from '@slipway/core';
import type { Command } from 'commander';
import colours from 'picocolors';
import { clusterCommand, withCluster } from '../options.ts';

const MARKS: Record<Finding['level'], string> = {
  ok: colours.green('ok     '),
  warning: colours.yellow('warning'),
  problem: colours.red('problem'),
};

export function doctorCommand(): Command {
  const command = clusterCommand('doctor')
    .description('check the cluster and the installation, and say how to fix what is wrong')
    .option(
      '--canary',
      'also deploy a small preview, call its URL, see whether NetworkPolicy is enforced, and remove it',
    )
    .option('--json', 'print the findings as JSON');
  return command.action(() =>
    withCluster(command.opts(), async (cluster) => {
      const findings = await doctor(cluster, { canary: command.opts().canary as boolean | undefined });
      console.log(command.opts().json ? JSON.stringify(findings, null, 2) : describe(findings));
      const { length } = findings.filter(({ level }) => level === 'problem');
      if (length) throw new SlipwayError(`Found ${length === 1 ? 'one problem' : `${length} problems`}.`);
    }),
  );
}

function describe(findings: Finding[]): string {
  const width = Math.max(...findings.map(({ check }) => check.length));
  return findings
    .flatMap(({ level, check, message, fix }) => [
      `${MARKS[level]}  ${check.padEnd(width)}  ${message.replaceAll('\n', `\n${' '.repeat(width + 11)}`)}`,
      ...(fix ? [`${' '.repeat(width + 11)}Fix: ${fix}`] : []),
    ])
    .join('\n');
}
