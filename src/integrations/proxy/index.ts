export { loadConfig, type ProxyConfig } from '../../mcp/index.ts';
export { endpointFor, endpointsIn, initConfig } from './init.ts';
export { explainInConfig, lineInConfig, manifestOfConfig } from './manifest.ts';
export { acceptDrift, describeDrift, findDrift } from './pin.ts';
export { serveProxy } from './serve.ts';
export { variablesOf, type Target } from '../../mcp/index.ts';
