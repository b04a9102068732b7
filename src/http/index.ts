export { httpFetch } from './client.ts';
export { proxySettings, proxyVariables } from './proxies.ts';
