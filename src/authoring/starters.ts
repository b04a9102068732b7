import { permissionsBlock } from './front-matter.ts';
import type { Survey } from './survey.ts';

const MODEL = `# builtin needs no set-up: it quotes your files. For real answers, name claude, anthropic:<model>,
# openai:<model>, google:<model>, ollama:<model>, llm:<model> or cmd:<command line>.
model: builtin`;

/** The AGENT.md of each agent of the starter team, by its name. */
export function startersFor({
  tests,
  documents,
  read,
  write,
  exec,
  scratch,
  toolchains,
}: Survey): Record<string, string> {
  return {
    architect: `---
description: Knows how this project is built, and why
${MODEL}
tools: [read_file, list_files, search, grep, ask]
permissions:
  read: ["**"]
  ask: [product]
limits: { maxSteps: 30 }
---
You are the architect of this project. Answer from its code and documents, and cite them as path:line.
Say so when they do not settle the question. Ask product about what users need.
`,
    engineer: `---
description: Edits the source and runs the tests, in a sandbox, without asking
${MODEL}
tools: [read_file, list_files, search, grep, write_file, edit_file, move_file, delete_file, run_command, read_output, git_commit]
${permissionsBlock({ read, write, exec, scratch, toolchains })}
auto: # Deleting a file and committing still wait for approval.
  - { tool: write_file }
  - { tool: edit_file }
  - { tool: move_file }
  - { tool: run_command }
limits: { maxSteps: 100 }
---
You are the engineer of this project. Find the cause, make the smallest change that fixes it, and run the tests
with ${tests.join(' and ')}. Commit only when you are asked to. Report what you changed and what the tests said.
`,
    product: `---
description: Knows what this project is for, and for whom
${MODEL}
tools: [read_file, list_files, search]
${permissionsBlock({ read: documents })}
limits: { maxSteps: 30 }
---
You are the product owner of this project. Answer questions about its purpose, users and scope from its
documents, and cite them as path:line.
`,
    scribe: `---
description: Answers, and files the answer under notes/ once you approve
${MODEL}
tools: [read_file, list_files, search, write_file]
permissions:
  read: ["**"]
  write: ["notes/**"]
limits: { maxSteps: 30 }
---
You are the scribe of this project. Answer from its files, and keep what is worth keeping as a short note under notes/.
`,
  };
}

const WRITING_GIT = ['add', 'commit', 'switch', 'checkout', 'fetch', 'pull', 'push'].map((verb) => `git ${verb}`);

/** The AGENT.md of the agent that stands for a coding CLI. */
export function coderFor({ read, toolchains }: Survey): string {
  return `---
description: A coding CLI. It edits the project and runs any command in the sandbox, and asks before anything leaves it.
tools: [read_file, list_files, grep, write_file, edit_file, move_file, delete_file, run_command, fetch_url]
${permissionsBlock({ read, write: ['**'], exec: ['*'], toolchains, unconfined: WRITING_GIT })}
  # network: [registry.npmjs.org] # hosts that commands and fetches may reach, unasked
  # hostSandbox: ["npm test"] # where there is no sandbox, as on macOS; agentrt-hook doctor says what it gives up
auto: [write_file, edit_file, move_file, delete_file, run_command]
---
You are the engineer of this project.
`;
}
