import { sanitize } from '../../core/index.ts';
import type { Declaration } from '../declaration.ts';
import { describeCondition } from '../rules/condition.ts';
import { RULE_KEYS, type Rule, type RuleSet } from '../rules/read.ts';
import { FINDING_CODES, type Finding, type FindingCode } from './finding.ts';

export interface Location {
  readonly file: string;
  readonly line: number;
}

/** The keys of an AGENT.md that can cause each finding, the likeliest first. */
const CAUSES: Partial<Record<FindingCode, readonly string[]>> = {
  'agent.model.changed': ['model'],
  'agent.delegation.widened': ['permissions.ask'],
  'tool.filesystem.read.widened': ['permissions.read', 'permissions.write', 'permissions.scratch'],
  'tool.filesystem.write.widened': ['permissions.write', 'permissions.scratch'],
  'tool.network.widened': ['permissions.network'],
  'tool.environment.widened': ['permissions.env'],
  'tool.exec.widened': ['permissions.exec'],
};

const OUTSIDE_CAUSES: Partial<Record<string, readonly string[]>> = {
  modules: ['modules'],
  servers: ['mcp'],
  unconfined: ['permissions.unconfined'],
  hostSandbox: ['permissions.hostSandbox'],
  toolchains: ['permissions.toolchains'],
};

/** The rule that is most likely to have caused a finding about a tool's `approval`. */
export function ruleAtFault({ path, tool = '', pattern = '' }: Finding, rules: RuleSet): Rule | undefined {
  const key = RULE_KEYS.find((each) => path.endsWith(`.approval.${each}`)) ?? 'auto';
  const own = rules[key].filter((rule) => rule.tool.toLowerCase() === tool.toLowerCase());
  const naming = own.find(
    ({ when }) => describeCondition(when) === pattern || Object.values(when).flat().includes(pattern),
  );
  if (key !== 'auto') return naming ?? (own.length === 1 ? own[0] : undefined);
  return naming ?? own.find(({ when }) => Object.keys(when).length === 0) ?? own[0];
}

/** The line of an AGENT.md that caused a finding; for something that was removed, the line of what held it. */
export function lineOf(finding: Finding, declaration: Declaration): number {
  const { code, path, tool, pattern = '' } = finding;
  const { lines } = declaration;
  if (/\.approval(\.\w+)?$/.test(path))
    return ruleAtFault(finding, declaration)?.line ?? lines.get(path.replace(/.*\./s, '')) ?? 1;
  const causes = code === 'agent.outside.widened' ? OUTSIDE_CAUSES[path.replace(/.*\./s, '')] : CAUSES[code];
  const keys = causes
    ? [
        ...causes.map((key) => `${key} ${key.endsWith('scratch') ? pattern.slice(0, -3) : pattern}`),
        causes[0],
        'permissions',
      ]
    : code.startsWith('agent.limit')
      ? [path.endsWith('.price') ? 'price' : `limits.${pattern}`, 'limits']
      : [`tools ${tool}`, tool && 'tools'];
  return keys.map((key) => lines.get(key ?? '')).find(Boolean) ?? 1;
}

/** A finding as one line, safe for a terminal. */
export function findingLine({ severity, code, message }: Finding, location?: Location): string {
  return sanitize(`${location ? `${location.file}:${location.line}: ` : ''}${severity} ${code}: ${message}`);
}

/** Findings as a SARIF 2.1.0 log. A location's file is relative to the repository's root, with `/` between names. */
export function sarifOf(findings: readonly Finding[], locate: (finding: Finding) => Location): object {
  const levelOf = (severity: string): string => (severity === 'info' ? 'note' : 'error');
  const rules = Object.entries(FINDING_CODES).map(([id, [severity, text]]) => ({
    id,
    shortDescription: { text },
    defaultConfiguration: { level: levelOf(severity) },
  }));
  const results = findings.map((finding) => {
    const { code, message, ...properties } = finding;
    const { file, line } = locate(finding);
    const uri = file.split('/').map(encodeURIComponent).join('/');
    return {
      ruleId: code,
      level: levelOf(finding.severity),
      // In a SARIF message, square brackets would make a link, and braces a placeholder.
      message: { text: sanitize(message).replace(/[[\]]/g, '\\$&').replace(/[{}]/g, '$&$&') },
      locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: line } } }],
      properties,
    };
  });
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'agentrt manifest', rules } }, results }],
  };
}
