import { expect, test } from 'vitest';
import { chatBody } from './chat-request.ts';
import { chooseModel } from './choose.ts';

test.each([
  ['anthropic:m', {}, 'set ANTHROPIC_API_KEY'],
  ['google:m', { GEMINI_API_KEY: ' ' }, 'set GEMINI_API_KEY'],
  ['openai:m', {}, 'set OPENAI_API_KEY'],
  ['anthropic:', {}, 'needs the name of a model'],
  ['antropic:m', {}, 'did you mean anthropic?'],
  ['openai:m', { OPENAI_BASE_URL: 'localhost:8080' }, 'OPENAI_BASE_URL must be an http or https URL'],
  ['openai:m', { OPENAI_BASE_URL: 'http://me:secret@localhost' }, 'without a password'],
  ['openai:m', { OPENAI_API_KEY: 'secret\nmore' }, 'OPENAI_API_KEY has a character'],
])('%s with %j is refused', (setting, env, message) => {
  const choose = () => chooseModel(setting, '/', env);
  expect(choose).toThrow(expect.objectContaining({ code: 'invalid_model', message: expect.stringContaining(message) }));
  expect(choose).not.toThrow('secret');
});

test("Google's key has two names, and another endpoint needs none", () => {
  expect(chooseModel('google:m', '/', { GOOGLE_GENERATIVE_AI_API_KEY: 'k' }).endpoint.key).toBe('k');
  expect(chooseModel('google:m', '/', { GOOGLE_GEMINI_BASE_URL: 'http://localhost' }).endpoint.key).toBeUndefined();
});

test.each([
  ['https://api.openai.com/v1/chat/completions', 'max_completion_tokens'],
  ['https://mine.openai.azure.com/openai/v1', 'max_completion_tokens'],
  ['http://localhost:11434/v1', 'max_tokens'],
])('the body for %s names its cap %s', (url, cap) => {
  const { endpoint } = chooseModel('openai:m', '/', { OPENAI_BASE_URL: url, OPENAI_API_KEY: 'k' });
  const body = chatBody('openai:m', endpoint, { messages: [], maxOutputTokens: 9 }, new Set());
  expect(Object.keys(body).filter((key) => body[key] === 9)).toEqual([cap]);
});
