// The Gemini API, for a model that wants its thought signatures back.
import { demand, halves, KEY, type Dialect, type Turn } from './dialect.ts';

const STOP = { cut_off: 'MAX_TOKENS', refused: 'SAFETY' };
const usageMetadata = {
  promptTokenCount: 100,
  cachedContentTokenCount: 60,
  candidatesTokenCount: 3,
  thoughtsTokenCount: 7,
};

const partsOf = ({ thought, signature, text, calls }: Turn) => [
  { text: thought, thought: true },
  ...halves(text).map((piece) => ({ text: piece })),
  ...calls.map(({ name, args }, at) => ({
    functionCall: { name, args },
    ...(at === 0 && { thoughtSignature: signature }),
  })),
];
const ending = ({ stop }: Turn, parts: object[]) => ({
  candidates: [{ content: { role: 'model', parts }, finishReason: STOP[stop] ?? 'STOP' }],
  usageMetadata,
});

export const google: Dialect = {
  model: 'google:gemini-3-pro',
  env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY }),
  keyIn: (headers) => headers['x-goog-api-key'],
  capIn: (body) => body.generationConfig.maxOutputTokens,
  check({ url, body }, given) {
    demand(url.pathname + url.search === '/v1beta/models/gemini-3-pro:streamGenerateContent?alt=sse', 'not found');
    for (const { name, parameters = {} } of body.tools?.[0].functionDeclarations ?? []) {
      demand(/^[a-z_][\w.:-]{0,63}$/i.test(name), 'invalid function name');
      demand(!/"(additionalProperties|\$schema|\$ref|const)":/.test(JSON.stringify(parameters)), 'unknown name');
    }
    const signatures = given.filter(({ calls }) => calls.length > 0).map(({ signature }) => signature);
    for (const [at, { role, parts }] of body.contents.entries()) {
      demand(['user', 'model'].includes(role) && parts.length > 0, 'invalid content');
      const calls = parts.filter((part) => part.functionCall);
      if (calls.length === 0) continue;
      const isSigned = [...signatures, 'skip_thought_signature_validator'].includes(calls[0].thoughtSignature);
      demand(isSigned, 'a function call is missing a thought_signature');
      const results = body.contents[at + 1]?.parts.flatMap((part) => part.functionResponse ?? []) ?? [];
      const names = (list) => list.map(({ name }) => name).join();
      demand(names(results) === names(calls.map((part) => part.functionCall)), 'each call needs its response');
      demand(
        results.every(({ response }) => typeof response === 'object'),
        'a response must be an object',
      );
    }
  },
  events: (turn) => [
    ...partsOf(turn).map((part) => ({ candidates: [{ content: { role: 'model', parts: [part] } }] })),
    ending(turn, [{ text: '' }]),
  ],
  plain: (turn) => ending(turn, partsOf(turn)),
  error: (code, message) => ({ error: { code, message, status: 'FAILED' } }),
};
