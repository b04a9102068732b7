import { DBOS } from '@dbos-inc/dbos-sdk';

let callTool;

// A model's decision is not deterministic, so DBOS needs it in a step. Without `decides`, only the tool is one.
const loop = DBOS.registerWorkflow(
  async (steps, decides) => {
    const history = [];
    while (history.length < steps) {
      const n = decides ? await DBOS.runStep(async () => history.length, { name: 'decide' }) : history.length;
      history.push(await DBOS.runStep(async () => callTool(n), { name: 'work' }));
    }
  },
  { name: 'loop' },
);

export default async function ({ location, steps, tool, decides }) {
  callTool = tool;
  DBOS.setConfig({
    name: 'bench',
    systemDatabaseUrl: location,
    logLevel: 'error',
    enableOTLP: false,
    runAdminServer: false,
  });
  await DBOS.launch();
  return { run: () => loop(steps, decides), close: () => DBOS.shutdown() };
}
