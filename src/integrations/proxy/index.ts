export { loadConfig, logIn, Login, type ProxyConfig, type Target } from '../../mcp/index.ts';
export { hostNamed, HOSTS, proxyEntry } from './hosts/proxy-entry.ts';
export { hostOf, serversIn } from './hosts/settings.ts';
export { endpointFor, initConfig } from './init.ts';
export { explainInConfig, lineInConfig, manifestOfConfig } from './manifest.ts';
export { acceptDrift, describeDrift, findDrift } from './pin.ts';
export { readReviewed } from './reviewed.ts';
export { serveProxy } from './serve.ts';
