export { httpFetch } from './client.ts';
export { proxyVariables } from './proxies.ts';
