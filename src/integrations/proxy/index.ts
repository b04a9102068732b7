export { loadConfig, type ProxyConfig } from './config.ts';
export { endpointFor, endpointsIn, initConfig } from './init.ts';
export { lineInConfig, manifestOfConfig } from './manifest.ts';
export { acceptDrift, describeDrift, findDrift } from './pin.ts';
export { serveProxy } from './serve.ts';
export { variablesOf, type Target } from './target.ts';
