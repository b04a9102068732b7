SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.agentrt_commit(sender text, number bigint, again boolean, wakes boolean, items text[]) RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
  -- For each write, the head that its events follow, or nothing if its guard failed.
  result TEXT := '';
  earlier TEXT;
  chained events[] := '{}';
  head_seq BIGINT;
  head_hash TEXT;
  passed INTEGER;
  i INTEGER := 1;
  -- Assigning to this is quicker than PERFORM, which starts the executor.
  nothing BOOLEAN;
BEGIN
  nothing := pg_advisory_xact_lock(1634169460) IS NULL;
  IF again THEN
    SELECT heads INTO earlier FROM agentrt_receipts WHERE client = sender AND batch = number;
    IF FOUND THEN RETURN earlier; END IF;
  END IF;
  SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1 INTO head_seq, head_hash;
  IF NOT FOUND THEN head_seq := 0; head_hash := ''; END IF;
  WHILE i <= cardinality(items) LOOP
    IF items[i] = 'guard' THEN
      EXECUTE items[i + 1] INTO passed;
      result := CASE WHEN passed = 1 THEN concat(result, head_seq, ':', head_hash, ',') ELSE result || ',' END;
      i := i + 2;
    ELSIF items[i] = 'statement' THEN
      IF passed = 1 THEN EXECUTE items[i + 1]; END IF;
      i := i + 2;
    ELSE
      IF passed = 1 THEN
        head_seq := head_seq + 1;
        head_hash := encode(sha256(convert_to(format('%s:%s,%s:%s,%s:%s,%s:%s,%s:%s,%s:%s,%s:%s,', octet_length(head_hash), head_hash, octet_length(head_seq::TEXT), head_seq::TEXT, octet_length(items[i + 1]), items[i + 1], octet_length(items[i + 2]), items[i + 2], octet_length(items[i + 3]), items[i + 3], octet_length(items[i + 4]), items[i + 4], octet_length(items[i + 5]), items[i + 5]), 'UTF8')), 'hex');
        chained := chained || (head_seq, items[i + 1], items[i + 2], items[i + 3], items[i + 4], items[i + 5], head_hash)::events;
      END IF;
      i := i + 6;
    END IF;
  END LOOP;
  INSERT INTO events SELECT * FROM unnest(chained);
  -- A first try that arrives after its second has landed ends in a duplicate key here, which undoes it.
  UPDATE agentrt_receipts SET batch = number, heads = result, at = now() WHERE client = sender AND batch < number;
  IF NOT FOUND THEN
    DELETE FROM agentrt_receipts WHERE at < now() - INTERVAL '7 days';
    INSERT INTO agentrt_receipts VALUES (sender, number, result, now());
  END IF;
  IF wakes THEN nothing := pg_notify('agentrt', sender) IS NULL; END IF;
  RETURN result;
END $$;
CREATE FUNCTION public.now_ms() RETURNS bigint
    LANGUAGE sql
    AS $$ SELECT (date_part('epoch', clock_timestamp()) * 1000)::BIGINT $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.agentrt_receipts (
    client text NOT NULL COLLATE pg_catalog."C",
    batch bigint NOT NULL,
    heads text NOT NULL,
    at timestamp with time zone NOT NULL
);
CREATE TABLE public.agentrt_schema (
    version integer NOT NULL
);
CREATE TABLE public.approvals (
    seq bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    run_id text NOT NULL COLLATE pg_catalog."C",
    step_index bigint NOT NULL,
    status text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL COLLATE pg_catalog."C",
    tool_hash text COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    requested_at bigint NOT NULL,
    expires_at bigint,
    decided_at bigint,
    decided_by text COLLATE pg_catalog."C",
    spent_at bigint,
    note text COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C",
    capability_json text NOT NULL COLLATE pg_catalog."C",
    presentation_json text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.bodies (
    run_id text NOT NULL COLLATE pg_catalog."C",
    step_index bigint NOT NULL,
    digest text NOT NULL COLLATE pg_catalog."C",
    salt text NOT NULL COLLATE pg_catalog."C",
    content text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.budgets (
    root_run_id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    limits_json text NOT NULL COLLATE pg_catalog."C",
    model_calls bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cost_usd double precision NOT NULL
);
CREATE TABLE public.events (
    seq bigint NOT NULL,
    run_id text NOT NULL COLLATE pg_catalog."C",
    step_id text NOT NULL COLLATE pg_catalog."C",
    at text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL COLLATE pg_catalog."C",
    payload_json text NOT NULL COLLATE pg_catalog."C",
    hash text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.memories (
    agent text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    summary text NOT NULL COLLATE pg_catalog."C",
    archived bigint NOT NULL
);
CREATE TABLE public.memory_entries (
    agent text NOT NULL COLLATE pg_catalog."C",
    seq bigint NOT NULL,
    message_id text COLLATE pg_catalog."C",
    entry text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.runs (
    seq bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    owner text NOT NULL COLLATE pg_catalog."C",
    parent_run_id text COLLATE pg_catalog."C",
    root_run_id text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C",
    steps bigint NOT NULL,
    model_calls bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cost_usd double precision NOT NULL,
    active_ms bigint NOT NULL,
    pending_approval_id text COLLATE pg_catalog."C",
    waiting_on_run_id text COLLATE pg_catalog."C",
    lease_holder text COLLATE pg_catalog."C",
    lease_expires_at bigint,
    created_at bigint NOT NULL,
    finished_at bigint,
    manifest_sha256 text COLLATE pg_catalog."C",
    input text COLLATE pg_catalog."C",
    limits_json text NOT NULL COLLATE pg_catalog."C",
    context_json text NOT NULL COLLATE pg_catalog."C",
    detail text COLLATE pg_catalog."C",
    goal text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.steps (
    run_id text NOT NULL COLLATE pg_catalog."C",
    idx bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    decision text NOT NULL COLLATE pg_catalog."C",
    tool text NOT NULL COLLATE pg_catalog."C",
    tool_hash text COLLATE pg_catalog."C",
    effect text COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    policy text COLLATE pg_catalog."C",
    attempts bigint NOT NULL,
    doubt text COLLATE pg_catalog."C",
    approval_id text COLLATE pg_catalog."C",
    observation text COLLATE pg_catalog."C",
    output text COLLATE pg_catalog."C",
    summary text COLLATE pg_catalog."C",
    reason text COLLATE pg_catalog."C",
    args_json text NOT NULL COLLATE pg_catalog."C"
);
INSERT INTO public.agentrt_schema VALUES (1);
INSERT INTO public.approvals VALUES (1, '659cc273f62a2c20e5d3aab14b0cf5c1', '35d3ab18df5ed3718ba9d66824e17eb4', 0, 'pending', '4942d5c8783fbf554b474aaaa638bc24eb09ffc457b09a09eae1569508feb09f', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798223371754, NULL, NULL, NULL, NULL, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (2, 'a9d5122284db9c07c897fbee64bf59ba', '3ffd9f6f40ceceac6559d9516bc5cf17', 0, 'approved', '1a9dd9654e7ca834da6058bc837ee41cb8b5f87667e767f8e840fc86d4f16ce5', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798223371763, NULL, 1798223371773, 'operator', NULL, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (3, 'fe7c7f741506009ca31eee689facd1ff', 'c4712117fcbec2488bc11af8b4a9bb28', 0, 'approved', '564b57537a55f5594adf3b3bae8dec7c450d1fdfb53d12d44efa35fc93bd3456', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798223371778, NULL, 1798223371784, 'operator', 1798223371787, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (4, '6e8c6df3d7b815b0e22fc520162f53e7', '6a75926d8edb947fc8c6103a66cc3281', 0, 'approved', '6c2421a134507615547809559d95f3246baee98567aeb76b5328e4f299a68d7e', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798223371797, NULL, 1798223371805, 'operator', 1798223371807, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (5, '3b37a5b35447ceece12a80512b53ec74', 'a5b9481c462c32c25eee91ef46b7002f', 0, 'approved', '9e140dc3e34bca0dba3113b410fcbe496c9fe85deb3dfb4552a5a9e7dacfaba2', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798223371811, NULL, 1798223371817, 'operator', 1798223371822, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (6, 'c420a3bb7bcdf1fcf69d0106f34bc6c5', 'a5b9481c462c32c25eee91ef46b7002f', 0, 'pending', '838634a4d36c8d4b5cccceef77d1143832c492aa2e8f2ba89b7fb6159d979f4b', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'interrupted_side_effect', 1798223371825, NULL, NULL, NULL, NULL, NULL, 'default policy: remote changes need approval', '{"value":{"after_attempt":1,"verdict":{"outcome":"require_approval","kind":"remote_mutation","capability":null}}}', '{"value":{"warning":"The first attempt may have taken effect, and may still be running. Approving runs the call again. To run nothing, record what happened with: agentrt resolve","interrupted_because":"the outcome is unknown"}}');
INSERT INTO public.bodies VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 0, '552c5dca6ccf4b50db054c7416656836a90a9172715223396228043fcfa891da', 'b15b6da6fcc71869bd7d63b8d1ba23ab', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 0, 'bcc6abcf619c90fb521ddf83281d2369acca44358f00a1d62d0f8eebe92ce24a', 'dc3cc1be6765a2ffd149ce17c2c5656a', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 0, '98822b953d3ac9ca6867f19546c107c27458d1e2aa097782a33f6fbd8856fb53', 'e179bc0eea2661ebc11a8581ee8146b2', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 0, '1608f3521c204d2fa57dbc46fbd03c5e652df6b509a0bd689c73367c6f9deeaa', '4a6de6c71b499f93f221cc4a2c0a196d', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, '8411dc7ae5bf3961a9681b21ca69e46b682703d2569859e610bd6763f7ca6da9', '290735dec7f03091c4fb44e964d4c268', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, '4500404756f2bbce096fd852d5e6da502093414bf3833e84a654144c4b76a7fd', '30902e4c9f5aa98723c89de760539612', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, '293409fc863446df3366ad4a284feabe5d54488380a6f90ab741abc049da1501', '5901aafa836fb18f9d5c80a57e63481b', '{"receipt":"r1"}');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 1, 'e4fd9064f391517988aeeb14775d22bd44c701d94a545d351bcc3d43c771cb10', '8a452ee132d9036c64cc766ce687502c', '{"receipt":"r1"}');
INSERT INTO public.bodies VALUES ('6a75926d8edb947fc8c6103a66cc3281', -1, 'a5f7bb4ff53fd6c72c322b5b05be0fcfa4d17583b9d0307cb19e4604437bbefb', '33c6779bb903baafb447308ba289c21f', '"f380f66af35e951f8452b7c3e2809ca27df6a998f8fa331574b13528489953c3"');
INSERT INTO public.bodies VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, '9a58c2d10d539795dcf915ce5f19d26b3ff22c9fa31555273be388bf8a6188fb', '452f1581d0a5129674dcf89719268407', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, '4304ca30656bf78313b75697c42f20e48069a3b6ecf5f8be4d60b13ecf4d2d39', '708fbd094f0beae78be86ae0460bb4fa', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, 'f4bc299dcb676a8b69f32761259958534aa273772624c543025476475633145a', '71373802509d2ad70fbfaa8503e7df64', '{"receipt":"r1"}');
INSERT INTO public.bodies VALUES ('a5b9481c462c32c25eee91ef46b7002f', -1, 'fc4517a7daa0bdeef120f6b4d4f6e116069c198f5c758e2cf33aa4e186aa4e5c', 'dc5a61e14f371a6deac3f51e21213c8f', '"f380f66af35e951f8452b7c3e2809ca27df6a998f8fa331574b13528489953c3"');
INSERT INTO public.bodies VALUES ('a5b9481c462c32c25eee91ef46b7002f', 0, '4b833cc167a8da510cc309dedab0bce348c1da9e90831c81213044b7882b524f', '7b23ccaff6f55194758fce9a497d9cdc', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('a5b9481c462c32c25eee91ef46b7002f', 0, '1474db505ed849c3e7278acd351b35645246a7863a2d598628dff808fa858a22', 'a76c3a87d6ae2f05dbbab65fe84ae4c6', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.budgets VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 3, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 1, 7, 2, 0);
INSERT INTO public.budgets VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 3, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 1, 7, 2, 0);
INSERT INTO public.budgets VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 5, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 2, 14, 4, 0);
INSERT INTO public.events VALUES (1, '35d3ab18df5ed3718ba9d66824e17eb4', '', '2026-12-25T18:29:31.745Z', 'run.started', '{"kind":"driver","owner":"default","goal":"pending","key":"pending","limits":{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}}', '0022d5c67bbf1aaa0b15835c348c2f1ca377d3025d18b3aff871c677831c82a0');
INSERT INTO public.events VALUES (2, '35d3ab18df5ed3718ba9d66824e17eb4', '', '2026-12-25T18:29:31.751Z', 'model.reserved', '{"call_id":"515805493ef6f1d0807aedb58e3645f9","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', 'c6fed40ba1bd59152bf0636b7ee2b5f2751d928f82ccef186c4452333c7d5e1c');
INSERT INTO public.events VALUES (3, '35d3ab18df5ed3718ba9d66824e17eb4', '', '2026-12-25T18:29:31.754Z', 'model.settled', '{"call_id":"515805493ef6f1d0807aedb58e3645f9","input_tokens":7,"output_tokens":2,"cost_usd":0}', '1b5d539303f41796298458572773c9cba8fd42e6e162875d8e775351f0f494a4');
INSERT INTO public.events VALUES (4, '35d3ab18df5ed3718ba9d66824e17eb4', '4e3d503e14308ae0196b1f734f5a9885', '2026-12-25T18:29:31.754Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"bcc6abcf619c90fb521ddf83281d2369acca44358f00a1d62d0f8eebe92ce24a","secret":"552c5dca6ccf4b50db054c7416656836a90a9172715223396228043fcfa891da"},"index":0}', 'fc48307a127507b783d714fdee27ba954212115d1daa6c79c4f0a6503ef58468');
INSERT INTO public.events VALUES (5, '35d3ab18df5ed3718ba9d66824e17eb4', '4e3d503e14308ae0196b1f734f5a9885', '2026-12-25T18:29:31.754Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '107ea02d515b29760af97ee0ec7cd9d9c3f4e162582aee6cec4af5dd9e7a64d8');
INSERT INTO public.events VALUES (6, '35d3ab18df5ed3718ba9d66824e17eb4', '4e3d503e14308ae0196b1f734f5a9885', '2026-12-25T18:29:31.754Z', 'approval.requested', '{"approval_id":"659cc273f62a2c20e5d3aab14b0cf5c1","kind":"remote_mutation","hash":"4942d5c8783fbf554b474aaaa638bc24eb09ffc457b09a09eae1569508feb09f"}', 'b18eddbbbc474dc68270b7d64e1c285658a587a079fcb0fcb4a61782813902a8');
INSERT INTO public.events VALUES (7, '3ffd9f6f40ceceac6559d9516bc5cf17', '', '2026-12-25T18:29:31.760Z', 'run.started', '{"kind":"driver","owner":"default","goal":"approved","key":"approved","limits":{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}}', 'be933c5fd820476f026b530f436536babbc594ed303b68a7d6e43424ffda687c');
INSERT INTO public.events VALUES (8, '3ffd9f6f40ceceac6559d9516bc5cf17', '', '2026-12-25T18:29:31.762Z', 'model.reserved', '{"call_id":"3c9ba89485831c30c37402b1adad11a0","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', '572bbef71c6216bcc263dcf056c8c3ec192fd8378d38cd132cbc91f123e470ef');
INSERT INTO public.events VALUES (9, '3ffd9f6f40ceceac6559d9516bc5cf17', '', '2026-12-25T18:29:31.763Z', 'model.settled', '{"call_id":"3c9ba89485831c30c37402b1adad11a0","input_tokens":7,"output_tokens":2,"cost_usd":0}', '80ccd5d3a0dd7517b6c5588437aa0e8505b469f4b5c1a07134c049bc04057214');
INSERT INTO public.events VALUES (10, '3ffd9f6f40ceceac6559d9516bc5cf17', '1626f0d67835c7cf962464f990825914', '2026-12-25T18:29:31.763Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"1608f3521c204d2fa57dbc46fbd03c5e652df6b509a0bd689c73367c6f9deeaa","secret":"98822b953d3ac9ca6867f19546c107c27458d1e2aa097782a33f6fbd8856fb53"},"index":0}', '6be836c3ab2a7c388c83154782485dda16a9d408193d9fc2842764543bb07ff7');
INSERT INTO public.events VALUES (11, '3ffd9f6f40ceceac6559d9516bc5cf17', '1626f0d67835c7cf962464f990825914', '2026-12-25T18:29:31.763Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', 'b18a5315b0605bda1cd2616c3b0d1ee113a80a2712e3548f4507f1dd007c2d5e');
INSERT INTO public.events VALUES (12, '3ffd9f6f40ceceac6559d9516bc5cf17', '1626f0d67835c7cf962464f990825914', '2026-12-25T18:29:31.763Z', 'approval.requested', '{"approval_id":"a9d5122284db9c07c897fbee64bf59ba","kind":"remote_mutation","hash":"1a9dd9654e7ca834da6058bc837ee41cb8b5f87667e767f8e840fc86d4f16ce5"}', 'c203483725e2a269de5cbc9d68507efb58570d0705d8b022fd011786bdbc1665');
INSERT INTO public.events VALUES (13, '3ffd9f6f40ceceac6559d9516bc5cf17', '1626f0d67835c7cf962464f990825914', '2026-12-25T18:29:31.773Z', 'approval.decided', '{"approval_id":"a9d5122284db9c07c897fbee64bf59ba","status":"approved","by":"operator","hash":"1a9dd9654e7ca834da6058bc837ee41cb8b5f87667e767f8e840fc86d4f16ce5"}', '201f4b94b31c706966ef41d41cc164da20ae8ff317fb941ebdbc868bd3af9719');
INSERT INTO public.events VALUES (14, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T18:29:31.775Z', 'run.started', '{"kind":"driver","owner":"default","goal":"completed","key":"completed","limits":{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}}', '19e1f25ec87dfcbe15960ab1b9e8b812dc012675ba1f7d45b10bc68e45abd30e');
INSERT INTO public.events VALUES (15, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T18:29:31.777Z', 'model.reserved', '{"call_id":"d19a3b69d52b2168a624302309568a12","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', 'ef42fc63e9fdc7dfadea52ab2acb16f264dec3561591f6c15ebf75f4c4518440');
INSERT INTO public.events VALUES (16, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T18:29:31.778Z', 'model.settled', '{"call_id":"d19a3b69d52b2168a624302309568a12","input_tokens":7,"output_tokens":2,"cost_usd":0}', '7f8c540118a654073a8f0043c953bd41c27b3501593af1ca3819718f6f29d3d2');
INSERT INTO public.events VALUES (17, 'c4712117fcbec2488bc11af8b4a9bb28', 'e008fe43a15fb9ba7f57de926879cfe8', '2026-12-25T18:29:31.778Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"4500404756f2bbce096fd852d5e6da502093414bf3833e84a654144c4b76a7fd","secret":"8411dc7ae5bf3961a9681b21ca69e46b682703d2569859e610bd6763f7ca6da9"},"index":0}', 'ff9bcc4578149d99f41f38b9516b9b6856c728206373922aee654002933ea479');
INSERT INTO public.events VALUES (18, 'c4712117fcbec2488bc11af8b4a9bb28', 'e008fe43a15fb9ba7f57de926879cfe8', '2026-12-25T18:29:31.778Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', 'f4b1fb0dc9645352c27e0de0faa8b96902c8ceae8ee75e8957d8fe3deb5d8b67');
INSERT INTO public.events VALUES (19, 'c4712117fcbec2488bc11af8b4a9bb28', 'e008fe43a15fb9ba7f57de926879cfe8', '2026-12-25T18:29:31.778Z', 'approval.requested', '{"approval_id":"fe7c7f741506009ca31eee689facd1ff","kind":"remote_mutation","hash":"564b57537a55f5594adf3b3bae8dec7c450d1fdfb53d12d44efa35fc93bd3456"}', '44c401c76775aaead66f9ead650b6b0ab6d83317c0e1a1dc702ce0a9935550d1');
INSERT INTO public.events VALUES (20, 'c4712117fcbec2488bc11af8b4a9bb28', 'e008fe43a15fb9ba7f57de926879cfe8', '2026-12-25T18:29:31.784Z', 'approval.decided', '{"approval_id":"fe7c7f741506009ca31eee689facd1ff","status":"approved","by":"operator","hash":"564b57537a55f5594adf3b3bae8dec7c450d1fdfb53d12d44efa35fc93bd3456"}', 'e7c2923263bd06530c52dc82c4484378ae68a647ae6ddba2bb7a60d22c561836');
INSERT INTO public.events VALUES (21, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T18:29:31.787Z', 'run.resumed', '{}', 'e3c0f8ed4c172701d0714571b6a67cc6d88892d83bb135c32a0a72ff849fafbc');
INSERT INTO public.events VALUES (22, 'c4712117fcbec2488bc11af8b4a9bb28', 'e008fe43a15fb9ba7f57de926879cfe8', '2026-12-25T18:29:31.787Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '780177d936c27688cbb9c92c97db45b45e44c0d8cd50d1d181577d1b26006784');
INSERT INTO public.events VALUES (23, 'c4712117fcbec2488bc11af8b4a9bb28', 'e008fe43a15fb9ba7f57de926879cfe8', '2026-12-25T18:29:31.787Z', 'step.tool_started', '{"tool":"pay","attempt":1,"approval_id":"fe7c7f741506009ca31eee689facd1ff"}', '13b9ad2d62d3eba9d3ee47177e2f408c60d25eca01ce3722387d249aa21d96c4');
INSERT INTO public.events VALUES (24, 'c4712117fcbec2488bc11af8b4a9bb28', 'e008fe43a15fb9ba7f57de926879cfe8', '2026-12-25T18:29:31.790Z', 'step.tool_finished', '{"status":"done","observation":"result","output":"293409fc863446df3366ad4a284feabe5d54488380a6f90ab741abc049da1501","attempt":1}', '0f97bbf88f1bcedb652e233e636c63d3432f719427ae1679ac906d69006845b9');
INSERT INTO public.events VALUES (25, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T18:29:31.793Z', 'model.reserved', '{"call_id":"7b613bfdf4c1538011355a28f6280e0f","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', '7b0e0154fe17369de35b78be917bdae0627d6782ff563c9a40e943a71fdea3db');
INSERT INTO public.events VALUES (26, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T18:29:31.794Z', 'model.settled', '{"call_id":"7b613bfdf4c1538011355a28f6280e0f","input_tokens":7,"output_tokens":2,"cost_usd":0}', '0cc97c8877d0a02eab1bde869c652063a46dce7d50bfee260f880ea03813fef9');
INSERT INTO public.events VALUES (27, 'c4712117fcbec2488bc11af8b4a9bb28', '4ed2204b55e0e8fea71b3a93006a2caa', '2026-12-25T18:29:31.794Z', 'step.decided', '{"kind":"complete","index":1}', '4437ed49da1886d988db8123acdf2d9b5cc8d30cf97c0d358e9227be817fee1f');
INSERT INTO public.events VALUES (28, 'c4712117fcbec2488bc11af8b4a9bb28', '4ed2204b55e0e8fea71b3a93006a2caa', '2026-12-25T18:29:31.794Z', 'step.ended', '{"status":"done","observation":"result","output":"e4fd9064f391517988aeeb14775d22bd44c701d94a545d351bcc3d43c771cb10"}', '4f9d51d256f73f3f6eeba62972154395bd164eb9ace82b9b9357a1f4effa7496');
INSERT INTO public.events VALUES (29, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T18:29:31.794Z', 'run.finished', '{"status":"COMPLETED","reason":"goal_completed"}', 'ee8d9fc829e2c9039f70e33056ad9a08e38d777e8b24cc350bafb6e931eb8f17');
INSERT INTO public.events VALUES (30, '6a75926d8edb947fc8c6103a66cc3281', '', '2026-12-25T18:29:31.797Z', 'run.started', '{"kind":"gate","owner":"default","goal":"pay (done)","key":"done","input":"a5f7bb4ff53fd6c72c322b5b05be0fcfa4d17583b9d0307cb19e4604437bbefb","limits":{}}', 'cfed01b287a8b06001227bad5e9e3e54f371b16c802a3ac76579c45ee579e381');
INSERT INTO public.events VALUES (31, '6a75926d8edb947fc8c6103a66cc3281', '829bfd6d7a4667597e9efdbe6e066f31', '2026-12-25T18:29:31.797Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"4304ca30656bf78313b75697c42f20e48069a3b6ecf5f8be4d60b13ecf4d2d39","secret":"9a58c2d10d539795dcf915ce5f19d26b3ff22c9fa31555273be388bf8a6188fb"},"index":0}', 'd0ef6c3f1338f21b1cef60dbaf521ad5622f4a124acb6df9ca53fe04859a71e1');
INSERT INTO public.events VALUES (32, '6a75926d8edb947fc8c6103a66cc3281', '829bfd6d7a4667597e9efdbe6e066f31', '2026-12-25T18:29:31.797Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', 'e1527c1b146b3490c9fc3009aad16d4bc2c3d799d947c0203853d83855ab824b');
INSERT INTO public.events VALUES (33, '6a75926d8edb947fc8c6103a66cc3281', '829bfd6d7a4667597e9efdbe6e066f31', '2026-12-25T18:29:31.797Z', 'approval.requested', '{"approval_id":"6e8c6df3d7b815b0e22fc520162f53e7","kind":"remote_mutation","hash":"6c2421a134507615547809559d95f3246baee98567aeb76b5328e4f299a68d7e"}', '0daa35f674dbb73a3436e300ddd0f91c26d46c42e882d9559ac8d97c4c06bb77');
INSERT INTO public.events VALUES (34, '6a75926d8edb947fc8c6103a66cc3281', '829bfd6d7a4667597e9efdbe6e066f31', '2026-12-25T18:29:31.805Z', 'approval.decided', '{"approval_id":"6e8c6df3d7b815b0e22fc520162f53e7","status":"approved","by":"operator","hash":"6c2421a134507615547809559d95f3246baee98567aeb76b5328e4f299a68d7e"}', '3f3a3d471bf86e6b61c9d23b45bfc780ac15c38730e529394a3498400bb26b58');
INSERT INTO public.events VALUES (35, '6a75926d8edb947fc8c6103a66cc3281', '', '2026-12-25T18:29:31.807Z', 'run.resumed', '{}', '9087f3eb5f3f8011413ec3b1c6d710330171b7fb4d336d105ee8319347956334');
INSERT INTO public.events VALUES (36, '6a75926d8edb947fc8c6103a66cc3281', '829bfd6d7a4667597e9efdbe6e066f31', '2026-12-25T18:29:31.807Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', 'faf93ae2b7fb3a16adbc9d433cdb2807c1138458d94e673e13b3f69f8d648eee');
INSERT INTO public.events VALUES (37, '6a75926d8edb947fc8c6103a66cc3281', '829bfd6d7a4667597e9efdbe6e066f31', '2026-12-25T18:29:31.807Z', 'step.tool_started', '{"tool":"pay","attempt":1,"approval_id":"6e8c6df3d7b815b0e22fc520162f53e7"}', 'b50119e3fd1e821285663a2771b90eaded3dda38dd0494ac7fc594f3b0a68d92');
INSERT INTO public.events VALUES (38, '6a75926d8edb947fc8c6103a66cc3281', '829bfd6d7a4667597e9efdbe6e066f31', '2026-12-25T18:29:31.809Z', 'step.tool_finished', '{"status":"done","observation":"result","output":"f4bc299dcb676a8b69f32761259958534aa273772624c543025476475633145a","attempt":1}', '412eef1917e5fdbf2a0e03f239fb0b2f1b017cb390cbc4c2b2d4ce8ee1d0f4b6');
INSERT INTO public.events VALUES (39, '6a75926d8edb947fc8c6103a66cc3281', '', '2026-12-25T18:29:31.809Z', 'run.finished', '{"status":"COMPLETED","reason":"goal_completed"}', 'b078012204aac570910c212029f4fcdb57c988f78a65d196a992adfb58db9994');
INSERT INTO public.events VALUES (40, 'a5b9481c462c32c25eee91ef46b7002f', '', '2026-12-25T18:29:31.811Z', 'run.started', '{"kind":"gate","owner":"default","goal":"pay (interrupted)","key":"interrupted","input":"fc4517a7daa0bdeef120f6b4d4f6e116069c198f5c758e2cf33aa4e186aa4e5c","context":"line drops","limits":{}}', '725ec68859168bdefff2a324684be478329213a1c4d5e224c147d0a7127a4715');
INSERT INTO public.events VALUES (41, 'a5b9481c462c32c25eee91ef46b7002f', 'aff558d8b5e1dfcd8c1f654732a429cf', '2026-12-25T18:29:31.811Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"1474db505ed849c3e7278acd351b35645246a7863a2d598628dff808fa858a22","secret":"4b833cc167a8da510cc309dedab0bce348c1da9e90831c81213044b7882b524f"},"index":0}', '5d096774084af1623356f43333af53bd769d148248b41ddc8f09f98ba650943a');
INSERT INTO public.events VALUES (42, 'a5b9481c462c32c25eee91ef46b7002f', 'aff558d8b5e1dfcd8c1f654732a429cf', '2026-12-25T18:29:31.811Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '23467e50a5d3bdff7c6ae88c8a954c1d446fb39b698056394f930a1679ec2bb8');
INSERT INTO public.events VALUES (43, 'a5b9481c462c32c25eee91ef46b7002f', 'aff558d8b5e1dfcd8c1f654732a429cf', '2026-12-25T18:29:31.811Z', 'approval.requested', '{"approval_id":"3b37a5b35447ceece12a80512b53ec74","kind":"remote_mutation","hash":"9e140dc3e34bca0dba3113b410fcbe496c9fe85deb3dfb4552a5a9e7dacfaba2"}', '0820bf2b08d055e23d7b9373037397ca298efe2daaea971986a1589c0dad8d38');
INSERT INTO public.events VALUES (44, 'a5b9481c462c32c25eee91ef46b7002f', 'aff558d8b5e1dfcd8c1f654732a429cf', '2026-12-25T18:29:31.817Z', 'approval.decided', '{"approval_id":"3b37a5b35447ceece12a80512b53ec74","status":"approved","by":"operator","hash":"9e140dc3e34bca0dba3113b410fcbe496c9fe85deb3dfb4552a5a9e7dacfaba2"}', '82bcbe308c792e45b35e332c308d932b46d9d2c5da566bd1b0d2a59adb0a4124');
INSERT INTO public.events VALUES (45, 'a5b9481c462c32c25eee91ef46b7002f', '', '2026-12-25T18:29:31.822Z', 'run.resumed', '{}', '0b82edd27f2f0b6d843f3c7a9cee47c70141157f366ebda08b82a982b6c17e37');
INSERT INTO public.events VALUES (46, 'a5b9481c462c32c25eee91ef46b7002f', 'aff558d8b5e1dfcd8c1f654732a429cf', '2026-12-25T18:29:31.822Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '8499561d4f6170c898fce37cc89d93c7d04c2397d817da3b66664dc2ee77990f');
INSERT INTO public.events VALUES (47, 'a5b9481c462c32c25eee91ef46b7002f', 'aff558d8b5e1dfcd8c1f654732a429cf', '2026-12-25T18:29:31.822Z', 'step.tool_started', '{"tool":"pay","attempt":1,"approval_id":"3b37a5b35447ceece12a80512b53ec74"}', '046b9fae8e4e09f9dea248576b66be1509e59b4d51517a1b0df15f1c192725b2');
INSERT INTO public.events VALUES (48, 'a5b9481c462c32c25eee91ef46b7002f', 'aff558d8b5e1dfcd8c1f654732a429cf', '2026-12-25T18:29:31.825Z', 'step.interrupted', '{"attempt":1,"cause":"the outcome is unknown"}', 'e9c31ee5139bad9f53b8c5e8b470f0319a70ef77fde7c398e878a7f0fee32462');
INSERT INTO public.events VALUES (49, 'a5b9481c462c32c25eee91ef46b7002f', 'aff558d8b5e1dfcd8c1f654732a429cf', '2026-12-25T18:29:31.825Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '691efbf7c4ed64e02703c97098cd0355249b6d68bf3ae9dae8c736fb20e3bef3');
INSERT INTO public.events VALUES (50, 'a5b9481c462c32c25eee91ef46b7002f', 'aff558d8b5e1dfcd8c1f654732a429cf', '2026-12-25T18:29:31.825Z', 'approval.requested', '{"approval_id":"c420a3bb7bcdf1fcf69d0106f34bc6c5","kind":"interrupted_side_effect","capability":{"after_attempt":1,"verdict":{"outcome":"require_approval","kind":"remote_mutation","capability":null}},"presentation":{"warning":"The first attempt may have taken effect, and may still be running. Approving runs the call again. To run nothing, record what happened with: agentrt resolve","interrupted_because":"the outcome is unknown"},"hash":"838634a4d36c8d4b5cccceef77d1143832c492aa2e8f2ba89b7fb6159d979f4b"}', '8dff2ec7ef84e842d2720fb60b3bb85d1f21edfe5153e16aacd5b293f3cf0002');
INSERT INTO public.runs VALUES (5, 'a5b9481c462c32c25eee91ef46b7002f', 4, 'gate', 'default', NULL, 'a5b9481c462c32c25eee91ef46b7002f', 'WAITING_FOR_APPROVAL', NULL, 1, 0, 0, 0, 0, 3, 'c420a3bb7bcdf1fcf69d0106f34bc6c5', NULL, NULL, 1798223401826, 1798223371811, NULL, NULL, 'fc4517a7daa0bdeef120f6b4d4f6e116069c198f5c758e2cf33aa4e186aa4e5c', '{}', '"line drops"', NULL, 'pay (interrupted)');
INSERT INTO public.runs VALUES (1, '35d3ab18df5ed3718ba9d66824e17eb4', 3, 'driver', 'default', NULL, '35d3ab18df5ed3718ba9d66824e17eb4', 'WAITING_FOR_APPROVAL', NULL, 1, 1, 7, 2, 0, 9, '659cc273f62a2c20e5d3aab14b0cf5c1', NULL, NULL, 1798223401757, 1798223371745, NULL, NULL, NULL, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 'null', NULL, 'pending');
INSERT INTO public.runs VALUES (2, '3ffd9f6f40ceceac6559d9516bc5cf17', 4, 'driver', 'default', NULL, '3ffd9f6f40ceceac6559d9516bc5cf17', 'WAITING_FOR_APPROVAL', NULL, 1, 1, 7, 2, 0, 3, NULL, NULL, NULL, 1798223401765, 1798223371760, NULL, NULL, NULL, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 'null', NULL, 'approved');
INSERT INTO public.runs VALUES (3, 'c4712117fcbec2488bc11af8b4a9bb28', 8, 'driver', 'default', NULL, 'c4712117fcbec2488bc11af8b4a9bb28', 'COMPLETED', 'goal_completed', 2, 2, 14, 4, 0, 10, NULL, NULL, NULL, 1798223401795, 1798223371775, 1798223371794, NULL, NULL, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 'null', NULL, 'completed');
INSERT INTO public.runs VALUES (4, '6a75926d8edb947fc8c6103a66cc3281', 4, 'gate', 'default', NULL, '6a75926d8edb947fc8c6103a66cc3281', 'COMPLETED', 'goal_completed', 1, 0, 0, 0, 0, 2, NULL, NULL, NULL, 1798223401810, 1798223371797, 1798223371809, NULL, 'a5f7bb4ff53fd6c72c322b5b05be0fcfa4d17583b9d0307cb19e4604437bbefb', '{}', 'null', NULL, 'pay (done)');
INSERT INTO public.steps VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 0, '4e3d503e14308ae0196b1f734f5a9885', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'awaiting_approval', 'require_approval', 0, NULL, '659cc273f62a2c20e5d3aab14b0cf5c1', NULL, NULL, NULL, NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"bcc6abcf619c90fb521ddf83281d2369acca44358f00a1d62d0f8eebe92ce24a","secret":"552c5dca6ccf4b50db054c7416656836a90a9172715223396228043fcfa891da"}');
INSERT INTO public.steps VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 0, '1626f0d67835c7cf962464f990825914', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'awaiting_approval', 'require_approval', 0, NULL, 'a9d5122284db9c07c897fbee64bf59ba', NULL, NULL, NULL, NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"1608f3521c204d2fa57dbc46fbd03c5e652df6b509a0bd689c73367c6f9deeaa","secret":"98822b953d3ac9ca6867f19546c107c27458d1e2aa097782a33f6fbd8856fb53"}');
INSERT INTO public.steps VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, 'e008fe43a15fb9ba7f57de926879cfe8', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'done', 'require_approval', 1, NULL, 'fe7c7f741506009ca31eee689facd1ff', 'result', '293409fc863446df3366ad4a284feabe5d54488380a6f90ab741abc049da1501', '{"receipt":"r1"}', NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"4500404756f2bbce096fd852d5e6da502093414bf3833e84a654144c4b76a7fd","secret":"8411dc7ae5bf3961a9681b21ca69e46b682703d2569859e610bd6763f7ca6da9"}');
INSERT INTO public.steps VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 1, '4ed2204b55e0e8fea71b3a93006a2caa', 'complete', '', NULL, NULL, 'done', NULL, 0, NULL, NULL, 'result', 'e4fd9064f391517988aeeb14775d22bd44c701d94a545d351bcc3d43c771cb10', '{"receipt":"r1"}', NULL, '{"value":{}}');
INSERT INTO public.steps VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, '829bfd6d7a4667597e9efdbe6e066f31', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'done', 'require_approval', 1, NULL, '6e8c6df3d7b815b0e22fc520162f53e7', 'result', 'f4bc299dcb676a8b69f32761259958534aa273772624c543025476475633145a', '{"receipt":"r1"}', NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"4304ca30656bf78313b75697c42f20e48069a3b6ecf5f8be4d60b13ecf4d2d39","secret":"9a58c2d10d539795dcf915ce5f19d26b3ff22c9fa31555273be388bf8a6188fb"}');
INSERT INTO public.steps VALUES ('a5b9481c462c32c25eee91ef46b7002f', 0, 'aff558d8b5e1dfcd8c1f654732a429cf', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'awaiting_approval', 'require_approval', 1, 'the outcome is unknown', 'c420a3bb7bcdf1fcf69d0106f34bc6c5', NULL, NULL, NULL, NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"1474db505ed849c3e7278acd351b35645246a7863a2d598628dff808fa858a22","secret":"4b833cc167a8da510cc309dedab0bce348c1da9e90831c81213044b7882b524f"}');
ALTER TABLE ONLY public.agentrt_receipts
    ADD CONSTRAINT agentrt_receipts_pkey PRIMARY KEY (client);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_id_key UNIQUE (id);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.budgets
    ADD CONSTRAINT budgets_pkey PRIMARY KEY (root_run_id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (agent);
ALTER TABLE ONLY public.memory_entries
    ADD CONSTRAINT memory_entries_agent_message_id_key UNIQUE (agent, message_id);
ALTER TABLE ONLY public.memory_entries
    ADD CONSTRAINT memory_entries_pkey PRIMARY KEY (agent, seq);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_id_key UNIQUE (id);
ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.steps
    ADD CONSTRAINT steps_pkey PRIMARY KEY (run_id, idx);
CREATE INDEX approvals_by_run ON public.approvals USING btree (run_id, seq);
CREATE INDEX approvals_pending ON public.approvals USING btree (seq) WHERE (status = 'pending'::text);
CREATE INDEX bodies_by_step ON public.bodies USING btree (run_id, step_index);
CREATE INDEX events_by_run ON public.events USING btree (run_id, seq);
CREATE INDEX runs_by_parent ON public.runs USING btree (parent_run_id) WHERE (parent_run_id IS NOT NULL);
CREATE INDEX runs_waiting ON public.runs USING btree (owner) WHERE (status = 'WAITING_FOR_APPROVAL'::text);
