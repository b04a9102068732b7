import { objectSchema, type Builtin } from './builtin.ts';

export const ask: Builtin<{ agent: string; question: string }> = {
  name: 'ask',
  description: 'Ask another agent a question, and wait for its answer. It sees nothing but the question.',
  input: objectSchema({
    agent: { type: 'string', minLength: 1, maxLength: 200 },
    question: { type: 'string', minLength: 1 },
  }),
  // Whatever the other agent changes passes its own gate.
  effect: 'read_only',
  risk: 'low',
  uses: ['ask'],
  judge: ({ agent }, { rules }) => ({ outcome: 'allow', reason: rules.ask(agent) }),
  execute(args, scope, context) {
    if (!scope.ask) throw new Error('there is no way to reach other agents from here');
    return scope.ask(args, context);
  },
};
