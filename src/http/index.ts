export { httpFetch, httpPost, type HttpReply } from './client.ts';
export { proxySettings, proxyVariables } from './proxies.ts';
