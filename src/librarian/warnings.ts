import type { Entry } from './format.ts';

const AGENTS = ['agent_definition', 'agent_manifest'];
const SKILL = 'capability_module';
const PROMPT = 'prompt_template';
const TOOLS = 'tool_manifest';
const INVOKED = [...AGENTS, SKILL, PROMPT];

/** The types whose entries are compared with each other. */
export const COMPARED_TYPES = [...INVOKED, TOOLS];

interface Rule {
  readonly code: string;
  /** Every type, when left out. */
  readonly types?: readonly string[];
  readonly when: (entry: Entry) => boolean;
}

const none = (items: readonly string[]): boolean => items.length === 0;

const RULES: readonly Rule[] = [
  { code: 'missing_description', types: [...COMPARED_TYPES, 'protocol_manifest'], when: (entry) => !entry.description },
  { code: 'weak_description', when: ({ description }) => description !== '' && description.split(/\s+/, 5).length < 5 },
  { code: 'missing_activation_trigger', types: INVOKED, when: (entry) => none(entry.activation_triggers) },
  { code: 'missing_inputs', types: INVOKED, when: (entry) => none(entry.inputs) },
  { code: 'missing_outputs', types: INVOKED, when: (entry) => none(entry.outputs) },
  { code: 'missing_output_contract', types: INVOKED, when: (entry) => none(entry.outputs) },
  { code: 'overbroad_tool_scope', when: (entry) => /\*|\ball tools|\bany tool/i.test(entry.tool_scope.join('\n')) },
  { code: 'side_effects_unclear', types: [SKILL, TOOLS], when: (entry) => none(entry.side_effects) },
  { code: 'missing_dependencies', types: [...AGENTS, SKILL], when: (entry) => none(entry.dependencies) },
  { code: 'missing_examples', types: [SKILL, PROMPT], when: (entry) => !entry.extraction.examples_present },
  { code: 'missing_evals', types: [...AGENTS, SKILL], when: (entry) => !/eval|test/i.test(entry.related_files.join()) },
  { code: 'unknown_artifact_type', when: (entry) => entry.artifact_type === 'unknown' },
  { code: 'public_safety_review_needed', when: (entry) => !none(entry.public_safety_flags) },
];

/** Warnings of a risk. The others say that something is missing, which makes a file `partial`. */
export const RISK_WARNINGS = ['public_safety_review_needed', 'overbroad_tool_scope'];

export function warningsFor(entry: Entry): string[] {
  const applies = ({ types, when }: Rule): boolean => (types?.includes(entry.artifact_type) ?? true) && when(entry);
  return RULES.filter(applies).map(({ code }) => code);
}

const FLAGS = Object.entries({
  possible_credential_material: [
    /\b(?:api[_ -]?key|password|private[_ -]?key|bearer[_ -]?token)\b/i,
    // A secret that those words miss: a value given to a name such as OPENAI_API_KEY, or a token of a well-known form.
    /(?:_(?:key|password|secret|token)["']? ?[:=] ?["']?|bearer )(?=[\w+/-]{0,40}\d)[\w+/-]{20}/i,
    /\b(?:AKIA|gh[pousr]_|github_pat_|sk-ant-|sk-proj-|xox[abp]-)[\w-]{16}/,
  ],
  possible_private_endpoint: [/https?:\/\/(?:localhost\b|127\.\d|\[::1\]|[\w.-]{1,253}\.internal\b)/i],
  possible_runtime_record: [/raw trace|live memory store|runtime state snapshot|real user data/i],
});

export function safetyFlags(text: string): string[] {
  return FLAGS.filter(([, patterns]) => patterns.some((pattern) => pattern.test(text))).map(([flag]) => flag);
}
