export { manualClock, scriptedAgent, scriptedModel, type ManualClock, type ScriptedModel } from '../runtime/index.ts';
