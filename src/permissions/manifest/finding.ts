/** Every code, with its severity and meaning. Only `info` passes. */
export const FINDING_CODES = {
  'agent.added': ['high', 'A new agent has some authority'],
  'agent.model.changed': ['high', 'Prompts go to another provider or command line'],
  'agent.limit.raised': ['medium', 'A limit is higher, or counts a lower price'],
  'agent.limit.removed': ['medium', 'A limit is gone'],
  'agent.delegation.widened': ['high', 'An agent may ask another that it could not'],
  'agent.outside.widened': ['high', 'A module, MCP server, unconfined command, toolchain or token is new or changed'],
  'agent.approvers.widened': ['high', 'An approver, key, Slack id or role is new, or the approvers file is gone'],
  'agent.capability.added': ['medium', 'A skill, memory or MCP server of an Agents.KT agent reaches further'],
  'agent.guard.removed': ['medium', 'A guardrail or constraint of an Agents.KT agent is gone'],
  'tool.added': ['high', 'A new tool has some authority'],
  'tool.risk.increased': ['high', 'The risk of a tool rose'],
  'tool.risk.lowered': ['medium', 'A tool has a lower risk label, but no less authority'],
  'tool.effect.changed': ['high', 'A tool has another effect'],
  'tool.policy.dropped': ['high', 'A tool no longer says what it touches, or is no longer held to it'],
  'tool.filesystem.read.widened': ['medium', 'A tool may read a path that it could not'],
  'tool.filesystem.write.widened': ['high', 'A tool may write a path that it could not'],
  'tool.network.widened': ['high', 'A tool may reach a host that it could not'],
  'tool.environment.widened': ['medium', 'A tool may see a variable that it could not'],
  'tool.exec.widened': ['high', 'A tool may run a command that it could not'],
  'tool.approval.relaxed': ['high', 'A call that waited or was denied may now run, or needs less'],
  'tool.cap.raised': ['high', 'A cap lets more through'],
  'tool.cap.removed': ['high', 'A cap is gone, or counts something else'],
  'tool.definition.changed': ['info', 'The description, schema or settings of a tool changed'],
  'manifest.version.changed': ['info', 'The two manifests have different formats or versions'],
} as const;

export type FindingCode = keyof typeof FINDING_CODES;

export interface Finding {
  readonly code: FindingCode;
  readonly severity: 'info' | 'medium' | 'high';
  /** The place in the manifest, such as `tools.architect.write_file.policy.filesystem.write`. */
  readonly path: string;
  readonly message: string;
  readonly agent?: string;
  readonly tool?: string;
  /** The glob, host, prefix, name or limit at fault. */
  readonly pattern?: string;
  /** Something that is allowed now and was not before. */
  readonly witness?: string;
}

/** A finding that does not yet name its agent or tool. `at` is its path below that agent or tool. */
export type Difference = Pick<Finding, 'code' | 'message' | 'pattern' | 'witness'> & { readonly at?: string };
