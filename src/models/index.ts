export { modelAgent } from './agent.ts';
export { builtinAgent } from './builtin.ts';
export { chooseModel, missingProgram, MODEL_CHOICES, modelOf, type ModelChoice } from './choose.ts';
export { answerIn, type Reply } from './reply.ts';
