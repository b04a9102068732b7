export { httpFetch, httpPost, type HttpReply } from './client.ts';
export { listenOn, portOf } from './listen.ts';
export { proxySettings, proxyVariables } from './proxies.ts';
export { parseRetryAfter } from './retry-after.ts';
