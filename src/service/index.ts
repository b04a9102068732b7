export { loadGateConfig } from './config.ts';
export { addClient, removeClient, STARTER_CONFIG } from './edit.ts';
export { explainInGateConfig, lineInGateConfig, manifestOfGate } from './manifest.ts';
export { metricsRoute } from './metrics.ts';
export { serveGate } from './server.ts';
