import { Mastra } from '@mastra/core';
import { createStep, createWorkflow } from '@mastra/core/workflows';
import { LibSQLStore } from '@mastra/libsql';
import { z } from 'zod';

export default async function ({ location, steps, tool }) {
  const state = z.object({ history: z.array(z.string()) });
  const schemas = { inputSchema: state, outputSchema: state };
  const work = createStep({
    id: 'work',
    ...schemas,
    execute: async ({ inputData: { history } }) => ({ history: [...history, tool(history.length)] }),
  });
  const loop = createWorkflow({ id: 'loop', ...schemas, options: { validateInputs: false } })
    .dountil(work, async ({ inputData }) => inputData.history.length >= steps)
    .commit();
  const storage = new LibSQLStore({ id: 'bench', url: `file:${location}` });
  await storage.init();
  const run = await new Mastra({ workflows: { loop }, storage, logger: false }).getWorkflow('loop').createRun();
  return { run: () => run.start({ inputData: { history: [] } }), close: () => storage.close() };
}
