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
INSERT INTO public.approvals VALUES (1, '072030ce4f813972907fd9c28fd480f7', '35d3ab18df5ed3718ba9d66824e17eb4', 0, 'pending', '7c6fbb97dfc37e47db94f411ce54197a4bac3127b91e4fe94f0c36058a4aa4c0', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798229651227, NULL, NULL, NULL, NULL, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (2, '1f9bbf1dfd7766a1efaa71afe083423e', '3ffd9f6f40ceceac6559d9516bc5cf17', 0, 'approved', '65bc502c0b98a4ab0f0091771c818e1452915380364efbed7381ddaad97c77b6', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798229651234, NULL, 1798229651238, 'operator', NULL, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (3, '0de1b6dd2972f3db355b79f153702d90', 'c4712117fcbec2488bc11af8b4a9bb28', 0, 'approved', '65bf07f270cbd07255e010d183529ed6078d79f43941eec180419868befa71e5', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798229651243, NULL, 1798229651246, 'operator', 1798229651248, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (4, 'e489c2aecc36cc0103f0d20fbdbb84d2', '6a75926d8edb947fc8c6103a66cc3281', 0, 'approved', '94dbfda4b4647efa2f446f2780afe7e4d87a015cc04e94c47f0f7c9c1d3fbf16', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798229651255, NULL, 1798229651259, 'operator', 1798229651261, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (5, '520414a788005fff6d4841f7f804a87b', 'a5b9481c462c32c25eee91ef46b7002f', 0, 'approved', '3f771deb2bdf325b21340c9aeb6003659365577c3a1d4adee35828d851c4bde8', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798229651265, NULL, 1798229651268, 'operator', 1798229651270, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (6, '077675931118fe3e5346022eec954b85', 'a5b9481c462c32c25eee91ef46b7002f', 0, 'pending', 'ae33d0beef07670df320a4451d58d2bd221b707cc9869771360eb836bbe27a32', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'interrupted_side_effect', 1798229651272, NULL, NULL, NULL, NULL, NULL, 'default policy: remote changes need approval', '{"value":{"after_attempt":1,"verdict":{"outcome":"require_approval","kind":"remote_mutation","capability":null}}}', '{"value":{"warning":"The first attempt may have taken effect, and may still be running. Approving runs the call again. To run nothing, record what happened with: agentrt resolve","interrupted_because":"the outcome is unknown"}}');
INSERT INTO public.bodies VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 0, 'd788fc2ad3c5fce105e21dad4c0966b5831585ff4c374e7bc048f2f964e7534c', '629166872c7774e32f5642dea8bbacfa', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 0, '13c37541dfc8cd79db52036d413015b2c6d4a31e91225b4b855e49387dfbbb25', '29b362aba7596de1f380adf4985e1922', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 0, 'f94e3f272108b2efc21c78a3048d706c42a31e114c713bfb5e47834a270dde9c', '9a81b8ec8bedca107066fb97704059c3', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 0, 'c3d57470fc7da351bf364715e1b1a1fe3dfbe694aa9700d8d9ee4b9576148c62', '92c61eab1629d08d6d7797f63b5f147c', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, '3266df7da70cf2d869637c8b76321d8eb731c3ce2a6acd61b07283fe863d3319', '8e95dc63525575f043b719a3feab02ef', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, 'f843cfaa5ecb860b1a6ea4fbd7a5e26dae56a8b0cbc7843778d170da345980ec', 'd4871c956c8b6d63d3d4d802e6099b74', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, '2ee19499e2faed22057f1defca2ae287df5ed1eb8fac5e845a8a8f0cf69ea96e', '6d5c9ccb0d36f871b7bf30ab10472dc3', '{"receipt":"r1"}');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 1, '6c03a7d0fd714533f2bcc66cdfa980079c79a3b734181e1d163f736bcc1dee40', '73e60beea84030d23adc9b8b9ed169e1', '{"receipt":"r1"}');
INSERT INTO public.bodies VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, '658b0d146faa7060e54ada1e676843d4b3086d7ab27e1d6cfea9abaae23aa4cf', 'a0c28820bd15e6ce45e2436cb0425d0a', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, 'e073cfab0f79a8fcf0ad1d50cf06920de40bf3f6938c543444ddd7df30398ffb', '421bdb26e3e25ac025098f8c6bae30c1', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, 'f175f82a233c449f8e0c6fc10b84ad3a7b65d6668c5d99b95475be49ab398857', 'd2d107b20299bd06c21bdf0724cfe135', '{"receipt":"r1"}');
INSERT INTO public.bodies VALUES ('a5b9481c462c32c25eee91ef46b7002f', 0, '8147cedbf35888f8c7c194b8c22b64b288878f06270cf6210e9d58db7db52465', '7dbdfe05f4874351f0a3f5878288c8c3', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('a5b9481c462c32c25eee91ef46b7002f', 0, '90539646cdced1e8eb297b0a45f3e0376a0190f2de454bd35e53056a65f83847', 'e4f93c50ebb9ac05cf72596b126625b6', '[[["card"],"4242424242424242"]]');
INSERT INTO public.budgets VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 3, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 1, 7, 2, 0);
INSERT INTO public.budgets VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 3, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 1, 7, 2, 0);
INSERT INTO public.budgets VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 5, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 2, 14, 4, 0);
INSERT INTO public.events VALUES (1, '35d3ab18df5ed3718ba9d66824e17eb4', '', '2026-12-25T20:14:11.219Z', 'run.started', '{"kind":"driver","owner":"default","goal":"pending","key":"pending","limits":{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}}', 'd0331c2f5564caae0161ddfd199e9dbff2db775454ada8e04fbe502d30de3de3');
INSERT INTO public.events VALUES (2, '35d3ab18df5ed3718ba9d66824e17eb4', '', '2026-12-25T20:14:11.225Z', 'model.reserved', '{"call_id":"765ef2f12868498b93bfcafca6d947ff","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', 'ac106f4eb4a79f4ec09800e65ab521abe03eadba16035462be68f1ab931d6a4c');
INSERT INTO public.events VALUES (3, '35d3ab18df5ed3718ba9d66824e17eb4', '', '2026-12-25T20:14:11.227Z', 'model.settled', '{"call_id":"765ef2f12868498b93bfcafca6d947ff","input_tokens":7,"output_tokens":2,"cost_usd":0}', '6b81c0286e9094a00fda3de3bf9b207604419c3e777c40105b47e1ce15078103');
INSERT INTO public.events VALUES (4, '35d3ab18df5ed3718ba9d66824e17eb4', 'f839266b5e9d88d9cee7495de02c1088', '2026-12-25T20:14:11.227Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"d788fc2ad3c5fce105e21dad4c0966b5831585ff4c374e7bc048f2f964e7534c","secret":"13c37541dfc8cd79db52036d413015b2c6d4a31e91225b4b855e49387dfbbb25"},"index":0}', '66c0a902b6cc05d6b95cb7a20859ebf8233b9faf4f8a1b50a6e8b030fca5df98');
INSERT INTO public.events VALUES (5, '35d3ab18df5ed3718ba9d66824e17eb4', 'f839266b5e9d88d9cee7495de02c1088', '2026-12-25T20:14:11.227Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', 'e40d790f57f1335e75d05ae60bb1a119641575318e1a83ee7fe83718a987b77d');
INSERT INTO public.events VALUES (6, '35d3ab18df5ed3718ba9d66824e17eb4', 'f839266b5e9d88d9cee7495de02c1088', '2026-12-25T20:14:11.227Z', 'approval.requested', '{"approval_id":"072030ce4f813972907fd9c28fd480f7","kind":"remote_mutation","hash":"7c6fbb97dfc37e47db94f411ce54197a4bac3127b91e4fe94f0c36058a4aa4c0"}', 'f0bafcdd152c360158875330369123932ecf4dc60c56b87409100e6551caa59f');
INSERT INTO public.events VALUES (7, '3ffd9f6f40ceceac6559d9516bc5cf17', '', '2026-12-25T20:14:11.231Z', 'run.started', '{"kind":"driver","owner":"default","goal":"approved","key":"approved","limits":{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}}', 'aae17dcd4e8f5d76c8d19487ea0925c04a1ee19d147b65b295637698dce20c03');
INSERT INTO public.events VALUES (8, '3ffd9f6f40ceceac6559d9516bc5cf17', '', '2026-12-25T20:14:11.233Z', 'model.reserved', '{"call_id":"651c99c05213375dca06a9bfaecab341","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', '7fd24f59fc81cb6e253a88c24f1edd635ed5daf161d996b52afab0baccf38a40');
INSERT INTO public.events VALUES (9, '3ffd9f6f40ceceac6559d9516bc5cf17', '', '2026-12-25T20:14:11.234Z', 'model.settled', '{"call_id":"651c99c05213375dca06a9bfaecab341","input_tokens":7,"output_tokens":2,"cost_usd":0}', '7181eed1e10aa5bdf1aa3a42d50c68a2967d051ff1c8ee05f053ea72abd90bea');
INSERT INTO public.events VALUES (10, '3ffd9f6f40ceceac6559d9516bc5cf17', '90493f4e4e33e2bf931ee3304e5f445e', '2026-12-25T20:14:11.234Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"f94e3f272108b2efc21c78a3048d706c42a31e114c713bfb5e47834a270dde9c","secret":"c3d57470fc7da351bf364715e1b1a1fe3dfbe694aa9700d8d9ee4b9576148c62"},"index":0}', 'ee3c1a90026135351c07e9fe0f2bc96ab81e36abad18b2e3ef5564a28ef9f199');
INSERT INTO public.events VALUES (11, '3ffd9f6f40ceceac6559d9516bc5cf17', '90493f4e4e33e2bf931ee3304e5f445e', '2026-12-25T20:14:11.234Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '10b842ea3a0764b8b1dc3b7ac0e8faa245f0d60ff2dca5cf94e47dc8ecbe50d6');
INSERT INTO public.events VALUES (12, '3ffd9f6f40ceceac6559d9516bc5cf17', '90493f4e4e33e2bf931ee3304e5f445e', '2026-12-25T20:14:11.234Z', 'approval.requested', '{"approval_id":"1f9bbf1dfd7766a1efaa71afe083423e","kind":"remote_mutation","hash":"65bc502c0b98a4ab0f0091771c818e1452915380364efbed7381ddaad97c77b6"}', 'd9293da44f317861e400a762f775db413e5b3ea336e65dc7f8d928e1de271a7e');
INSERT INTO public.events VALUES (13, '3ffd9f6f40ceceac6559d9516bc5cf17', '90493f4e4e33e2bf931ee3304e5f445e', '2026-12-25T20:14:11.238Z', 'approval.decided', '{"approval_id":"1f9bbf1dfd7766a1efaa71afe083423e","status":"approved","by":"operator","hash":"65bc502c0b98a4ab0f0091771c818e1452915380364efbed7381ddaad97c77b6"}', '1071f3df934bf05da6ed4f786894dba703cca6202bdaaf8c1e0d3877057f2a6a');
INSERT INTO public.events VALUES (14, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T20:14:11.241Z', 'run.started', '{"kind":"driver","owner":"default","goal":"completed","key":"completed","limits":{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}}', '6b808160030ee54ed9bd38074d0667db246c96bad08d004644ab3fe65ab88dd9');
INSERT INTO public.events VALUES (15, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T20:14:11.242Z', 'model.reserved', '{"call_id":"47403d5d28ee02afa97dd43e21542eb2","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', '7642844972c807ddad697ab63270be7c28b7a58cd30a035f31877e0ad465bdc6');
INSERT INTO public.events VALUES (16, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T20:14:11.243Z', 'model.settled', '{"call_id":"47403d5d28ee02afa97dd43e21542eb2","input_tokens":7,"output_tokens":2,"cost_usd":0}', 'cd5dec094c96928e4dfd3cbaa6cf8b80396de9d12f2d2c10ae342636e5291c73');
INSERT INTO public.events VALUES (17, 'c4712117fcbec2488bc11af8b4a9bb28', 'a14e712849fd6a11d0fc12885c9b85fa', '2026-12-25T20:14:11.243Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"3266df7da70cf2d869637c8b76321d8eb731c3ce2a6acd61b07283fe863d3319","secret":"f843cfaa5ecb860b1a6ea4fbd7a5e26dae56a8b0cbc7843778d170da345980ec"},"index":0}', 'f79f3af2f45058a4b140fe7e22bfef6673ca738194fa4f25cf0b3f22cf38a727');
INSERT INTO public.events VALUES (18, 'c4712117fcbec2488bc11af8b4a9bb28', 'a14e712849fd6a11d0fc12885c9b85fa', '2026-12-25T20:14:11.243Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '0598c0d9d55709f49460f377b6ee71f0169a820fb24caafc018fc153ec4a2ec6');
INSERT INTO public.events VALUES (19, 'c4712117fcbec2488bc11af8b4a9bb28', 'a14e712849fd6a11d0fc12885c9b85fa', '2026-12-25T20:14:11.243Z', 'approval.requested', '{"approval_id":"0de1b6dd2972f3db355b79f153702d90","kind":"remote_mutation","hash":"65bf07f270cbd07255e010d183529ed6078d79f43941eec180419868befa71e5"}', '44170b664182a93bc834f81601f09f7c9cb8de8058341e11c53096227a9199a4');
INSERT INTO public.events VALUES (20, 'c4712117fcbec2488bc11af8b4a9bb28', 'a14e712849fd6a11d0fc12885c9b85fa', '2026-12-25T20:14:11.246Z', 'approval.decided', '{"approval_id":"0de1b6dd2972f3db355b79f153702d90","status":"approved","by":"operator","hash":"65bf07f270cbd07255e010d183529ed6078d79f43941eec180419868befa71e5"}', 'c625fdebb90d447ecb88655b670e397a7996d14d59de6f96bdad4a1cd7bdb622');
INSERT INTO public.events VALUES (21, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T20:14:11.248Z', 'run.resumed', '{}', '864005d383a33b04aba7c201a95372b2700179396318f01bd7861447e3a4cf99');
INSERT INTO public.events VALUES (22, 'c4712117fcbec2488bc11af8b4a9bb28', 'a14e712849fd6a11d0fc12885c9b85fa', '2026-12-25T20:14:11.248Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', 'be92458cb7724c40b253817292819bcaba0d3bb88fed2b049cf9ca9df5bc3aa9');
INSERT INTO public.events VALUES (23, 'c4712117fcbec2488bc11af8b4a9bb28', 'a14e712849fd6a11d0fc12885c9b85fa', '2026-12-25T20:14:11.248Z', 'step.tool_started', '{"tool":"pay","attempt":1,"approval_id":"0de1b6dd2972f3db355b79f153702d90"}', 'e17db415acfd09f2956b254eecb9208d86721813afc79d5be0abe523069334e5');
INSERT INTO public.events VALUES (24, 'c4712117fcbec2488bc11af8b4a9bb28', 'a14e712849fd6a11d0fc12885c9b85fa', '2026-12-25T20:14:11.250Z', 'step.tool_finished', '{"status":"done","observation":"result","output":"2ee19499e2faed22057f1defca2ae287df5ed1eb8fac5e845a8a8f0cf69ea96e","attempt":1}', '39083f22a7e8fa2dbd10c149a2093ad4bd3af3e0d02f940d16225bb3b2333a6a');
INSERT INTO public.events VALUES (25, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T20:14:11.252Z', 'model.reserved', '{"call_id":"e2facd6c101b63815be02f290f281ce4","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', 'c7a3214de86411b798ad2ae4eccf1f5b898125cfe1cc300e6021ca8f3e7d0d51');
INSERT INTO public.events VALUES (26, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T20:14:11.252Z', 'model.settled', '{"call_id":"e2facd6c101b63815be02f290f281ce4","input_tokens":7,"output_tokens":2,"cost_usd":0}', '2b151566304a14e9edd2c2fc4d0d3882ce4f127c97653767ac940258e1728168');
INSERT INTO public.events VALUES (27, 'c4712117fcbec2488bc11af8b4a9bb28', '5d01f990cee0ffb80eb8dc4699a233d8', '2026-12-25T20:14:11.252Z', 'step.decided', '{"kind":"complete","index":1}', 'aee10826aa45e78cde0c713d5869146afeb91b722e0e7308242c8fe17a07777b');
INSERT INTO public.events VALUES (28, 'c4712117fcbec2488bc11af8b4a9bb28', '5d01f990cee0ffb80eb8dc4699a233d8', '2026-12-25T20:14:11.252Z', 'step.ended', '{"status":"done","observation":"result","output":"6c03a7d0fd714533f2bcc66cdfa980079c79a3b734181e1d163f736bcc1dee40"}', 'a61cde95ceafc1401403d122cc904921e84d4a97a4100ae1f30e2abe32db524b');
INSERT INTO public.events VALUES (29, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T20:14:11.252Z', 'run.finished', '{"status":"COMPLETED","reason":"goal_completed"}', '3bbcedc122ad4b332c13452178dd4ea31cd5956bfdc72e7f9c2e5af8c72a77f3');
INSERT INTO public.events VALUES (30, '6a75926d8edb947fc8c6103a66cc3281', '', '2026-12-25T20:14:11.255Z', 'run.started', '{"kind":"gate","owner":"default","goal":"pay (done)","key":"done","limits":{}}', 'e83a5bacbf8d78986288798d029e54ceb6973a69cdace79d26111d8d1462b2b3');
INSERT INTO public.events VALUES (31, '6a75926d8edb947fc8c6103a66cc3281', '5e7632be0c6eb9eb1f2cfb03ecb8b8b2', '2026-12-25T20:14:11.255Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"658b0d146faa7060e54ada1e676843d4b3086d7ab27e1d6cfea9abaae23aa4cf","secret":"e073cfab0f79a8fcf0ad1d50cf06920de40bf3f6938c543444ddd7df30398ffb"},"index":0}', '09833583b370ceaedadac62da759493fdd3471a05b39d9937527447861adbb2e');
INSERT INTO public.events VALUES (32, '6a75926d8edb947fc8c6103a66cc3281', '5e7632be0c6eb9eb1f2cfb03ecb8b8b2', '2026-12-25T20:14:11.255Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', 'd46f7379c1b355692285aa632640f3c383f72e90c20f9ecc540f40038123780c');
INSERT INTO public.events VALUES (33, '6a75926d8edb947fc8c6103a66cc3281', '5e7632be0c6eb9eb1f2cfb03ecb8b8b2', '2026-12-25T20:14:11.255Z', 'approval.requested', '{"approval_id":"e489c2aecc36cc0103f0d20fbdbb84d2","kind":"remote_mutation","hash":"94dbfda4b4647efa2f446f2780afe7e4d87a015cc04e94c47f0f7c9c1d3fbf16"}', '9d268e550243df5c0a5a1f9b4ce421960f5bec3f53eeed8dee6b7c4dd93e9e9b');
INSERT INTO public.events VALUES (34, '6a75926d8edb947fc8c6103a66cc3281', '5e7632be0c6eb9eb1f2cfb03ecb8b8b2', '2026-12-25T20:14:11.259Z', 'approval.decided', '{"approval_id":"e489c2aecc36cc0103f0d20fbdbb84d2","status":"approved","by":"operator","hash":"94dbfda4b4647efa2f446f2780afe7e4d87a015cc04e94c47f0f7c9c1d3fbf16"}', '5e3d60403d248db655b01b9d36eb34c04e3764796bc367d53e6dcf0c9e80c6cc');
INSERT INTO public.events VALUES (35, '6a75926d8edb947fc8c6103a66cc3281', '', '2026-12-25T20:14:11.261Z', 'run.resumed', '{}', '329c5c92d8c5c72b1b07f18632fe7b8dfd4f7ee2537ad71a528ce39a57de5b3f');
INSERT INTO public.events VALUES (36, '6a75926d8edb947fc8c6103a66cc3281', '5e7632be0c6eb9eb1f2cfb03ecb8b8b2', '2026-12-25T20:14:11.261Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', 'a5722d3a89f8b5c1db2ee9c5cbc37dbcd0d9a3bb3c5223f7f5d9cd1627926678');
INSERT INTO public.events VALUES (37, '6a75926d8edb947fc8c6103a66cc3281', '5e7632be0c6eb9eb1f2cfb03ecb8b8b2', '2026-12-25T20:14:11.261Z', 'step.tool_started', '{"tool":"pay","attempt":1,"approval_id":"e489c2aecc36cc0103f0d20fbdbb84d2"}', '6e6e0ef87b3c695124c7e94829d3c569663205d4720b4b1cb8f5f60da7cc23e7');
INSERT INTO public.events VALUES (38, '6a75926d8edb947fc8c6103a66cc3281', '5e7632be0c6eb9eb1f2cfb03ecb8b8b2', '2026-12-25T20:14:11.263Z', 'step.tool_finished', '{"status":"done","observation":"result","output":"f175f82a233c449f8e0c6fc10b84ad3a7b65d6668c5d99b95475be49ab398857","attempt":1}', 'd529a1c8e6d47d1f0ae01054a9fa37b47f1de96ebed1435557316dd03a202b4a');
INSERT INTO public.events VALUES (39, '6a75926d8edb947fc8c6103a66cc3281', '', '2026-12-25T20:14:11.263Z', 'run.finished', '{"status":"COMPLETED","reason":"goal_completed"}', '47d4df8d24d460f2199112742600dbd6e6f993d9f765dd492f2696cf32a7e0d8');
INSERT INTO public.events VALUES (40, 'a5b9481c462c32c25eee91ef46b7002f', '', '2026-12-25T20:14:11.265Z', 'run.started', '{"kind":"gate","owner":"default","goal":"pay (interrupted)","key":"interrupted","context":"line drops","limits":{}}', '58dfbff496bcf4463b981ac1d81eea8e4dd1793650df73aba3dc0dad067eeb49');
INSERT INTO public.events VALUES (41, 'a5b9481c462c32c25eee91ef46b7002f', '4aa285011c3a4111d6cb51bc0d506b63', '2026-12-25T20:14:11.265Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"8147cedbf35888f8c7c194b8c22b64b288878f06270cf6210e9d58db7db52465","secret":"90539646cdced1e8eb297b0a45f3e0376a0190f2de454bd35e53056a65f83847"},"index":0}', '7107c50e34761b9313b2b90aff818116291c1b78e57f9faeec336f911aa36d38');
INSERT INTO public.events VALUES (42, 'a5b9481c462c32c25eee91ef46b7002f', '4aa285011c3a4111d6cb51bc0d506b63', '2026-12-25T20:14:11.265Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '8ad8e174fc3d916b2a7a54fbda9fc26b7331b472896bc0a925598e3c20a8c29f');
INSERT INTO public.events VALUES (43, 'a5b9481c462c32c25eee91ef46b7002f', '4aa285011c3a4111d6cb51bc0d506b63', '2026-12-25T20:14:11.265Z', 'approval.requested', '{"approval_id":"520414a788005fff6d4841f7f804a87b","kind":"remote_mutation","hash":"3f771deb2bdf325b21340c9aeb6003659365577c3a1d4adee35828d851c4bde8"}', 'e0ac7307d5bbc34544edd56091069034cf6c0d5b725790152a6dfc0c47d70488');
INSERT INTO public.events VALUES (44, 'a5b9481c462c32c25eee91ef46b7002f', '4aa285011c3a4111d6cb51bc0d506b63', '2026-12-25T20:14:11.268Z', 'approval.decided', '{"approval_id":"520414a788005fff6d4841f7f804a87b","status":"approved","by":"operator","hash":"3f771deb2bdf325b21340c9aeb6003659365577c3a1d4adee35828d851c4bde8"}', 'ba8b70875bf60950c21a386ae841d857a141d44575f060064727f9045a1739cb');
INSERT INTO public.events VALUES (45, 'a5b9481c462c32c25eee91ef46b7002f', '', '2026-12-25T20:14:11.270Z', 'run.resumed', '{}', '2c7b3ee8078f50f62d0ef839f453b892f7d2b3b215a0f38ba3a826fd7fa097ad');
INSERT INTO public.events VALUES (46, 'a5b9481c462c32c25eee91ef46b7002f', '4aa285011c3a4111d6cb51bc0d506b63', '2026-12-25T20:14:11.270Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '62234d4e066d49ab7c419fdf1765a75816061c3fbd667fdbe67fa968d7de3649');
INSERT INTO public.events VALUES (47, 'a5b9481c462c32c25eee91ef46b7002f', '4aa285011c3a4111d6cb51bc0d506b63', '2026-12-25T20:14:11.270Z', 'step.tool_started', '{"tool":"pay","attempt":1,"approval_id":"520414a788005fff6d4841f7f804a87b"}', '6e2f1497ceee966330f1d77fe24496e2d1b15766262a1ed0dee9196decb335bf');
INSERT INTO public.events VALUES (48, 'a5b9481c462c32c25eee91ef46b7002f', '4aa285011c3a4111d6cb51bc0d506b63', '2026-12-25T20:14:11.272Z', 'step.interrupted', '{"attempt":1,"cause":"the outcome is unknown"}', '82d10163ca3138597aa5b3ade2d84047ffb57724dd1b00030f4dca0d068878bd');
INSERT INTO public.events VALUES (49, 'a5b9481c462c32c25eee91ef46b7002f', '4aa285011c3a4111d6cb51bc0d506b63', '2026-12-25T20:14:11.272Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '04d528b42363670848d231c0be60adc1ab30898c2dcf05f32455bf9153dd0bf1');
INSERT INTO public.events VALUES (50, 'a5b9481c462c32c25eee91ef46b7002f', '4aa285011c3a4111d6cb51bc0d506b63', '2026-12-25T20:14:11.272Z', 'approval.requested', '{"approval_id":"077675931118fe3e5346022eec954b85","kind":"interrupted_side_effect","capability":{"after_attempt":1,"verdict":{"outcome":"require_approval","kind":"remote_mutation","capability":null}},"presentation":{"warning":"The first attempt may have taken effect, and may still be running. Approving runs the call again. To run nothing, record what happened with: agentrt resolve","interrupted_because":"the outcome is unknown"},"hash":"ae33d0beef07670df320a4451d58d2bd221b707cc9869771360eb836bbe27a32"}', '483b3ee50d0a00e983cb4956435627b905b05195d082b5f8d000880f1d68f84d');
INSERT INTO public.runs VALUES (1, '35d3ab18df5ed3718ba9d66824e17eb4', 3, 'driver', 'default', NULL, '35d3ab18df5ed3718ba9d66824e17eb4', 'WAITING_FOR_APPROVAL', NULL, 1, 1, 7, 2, 0, 8, '072030ce4f813972907fd9c28fd480f7', NULL, NULL, 1798229681230, 1798229651219, NULL, NULL, NULL, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 'null', NULL, 'pending');
INSERT INTO public.runs VALUES (2, '3ffd9f6f40ceceac6559d9516bc5cf17', 4, 'driver', 'default', NULL, '3ffd9f6f40ceceac6559d9516bc5cf17', 'WAITING_FOR_APPROVAL', NULL, 1, 1, 7, 2, 0, 3, NULL, NULL, NULL, 1798229681235, 1798229651231, NULL, NULL, NULL, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 'null', NULL, 'approved');
INSERT INTO public.runs VALUES (3, 'c4712117fcbec2488bc11af8b4a9bb28', 8, 'driver', 'default', NULL, 'c4712117fcbec2488bc11af8b4a9bb28', 'COMPLETED', 'goal_completed', 2, 2, 14, 4, 0, 6, NULL, NULL, NULL, 1798229681254, 1798229651241, 1798229651252, NULL, NULL, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 'null', NULL, 'completed');
INSERT INTO public.runs VALUES (4, '6a75926d8edb947fc8c6103a66cc3281', 4, 'gate', 'default', NULL, '6a75926d8edb947fc8c6103a66cc3281', 'COMPLETED', 'goal_completed', 1, 0, 0, 0, 0, 2, NULL, NULL, NULL, 1798229681265, 1798229651255, 1798229651263, NULL, NULL, '{}', 'null', NULL, 'pay (done)');
INSERT INTO public.runs VALUES (5, 'a5b9481c462c32c25eee91ef46b7002f', 4, 'gate', 'default', NULL, 'a5b9481c462c32c25eee91ef46b7002f', 'WAITING_FOR_APPROVAL', NULL, 1, 0, 0, 0, 0, 2, '077675931118fe3e5346022eec954b85', NULL, NULL, 1798229681273, 1798229651265, NULL, NULL, NULL, '{}', '"line drops"', NULL, 'pay (interrupted)');
INSERT INTO public.steps VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 0, 'f839266b5e9d88d9cee7495de02c1088', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'awaiting_approval', 'require_approval', 0, NULL, '072030ce4f813972907fd9c28fd480f7', NULL, NULL, NULL, NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"d788fc2ad3c5fce105e21dad4c0966b5831585ff4c374e7bc048f2f964e7534c","secret":"13c37541dfc8cd79db52036d413015b2c6d4a31e91225b4b855e49387dfbbb25"}');
INSERT INTO public.steps VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 0, '90493f4e4e33e2bf931ee3304e5f445e', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'awaiting_approval', 'require_approval', 0, NULL, '1f9bbf1dfd7766a1efaa71afe083423e', NULL, NULL, NULL, NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"f94e3f272108b2efc21c78a3048d706c42a31e114c713bfb5e47834a270dde9c","secret":"c3d57470fc7da351bf364715e1b1a1fe3dfbe694aa9700d8d9ee4b9576148c62"}');
INSERT INTO public.steps VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, 'a14e712849fd6a11d0fc12885c9b85fa', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'done', 'require_approval', 1, NULL, '0de1b6dd2972f3db355b79f153702d90', 'result', '2ee19499e2faed22057f1defca2ae287df5ed1eb8fac5e845a8a8f0cf69ea96e', '{"receipt":"r1"}', NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"3266df7da70cf2d869637c8b76321d8eb731c3ce2a6acd61b07283fe863d3319","secret":"f843cfaa5ecb860b1a6ea4fbd7a5e26dae56a8b0cbc7843778d170da345980ec"}');
INSERT INTO public.steps VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 1, '5d01f990cee0ffb80eb8dc4699a233d8', 'complete', '', NULL, NULL, 'done', NULL, 0, NULL, NULL, 'result', '6c03a7d0fd714533f2bcc66cdfa980079c79a3b734181e1d163f736bcc1dee40', '{"receipt":"r1"}', NULL, '{"value":{}}');
INSERT INTO public.steps VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, '5e7632be0c6eb9eb1f2cfb03ecb8b8b2', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'done', 'require_approval', 1, NULL, 'e489c2aecc36cc0103f0d20fbdbb84d2', 'result', 'f175f82a233c449f8e0c6fc10b84ad3a7b65d6668c5d99b95475be49ab398857', '{"receipt":"r1"}', NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"658b0d146faa7060e54ada1e676843d4b3086d7ab27e1d6cfea9abaae23aa4cf","secret":"e073cfab0f79a8fcf0ad1d50cf06920de40bf3f6938c543444ddd7df30398ffb"}');
INSERT INTO public.steps VALUES ('a5b9481c462c32c25eee91ef46b7002f', 0, '4aa285011c3a4111d6cb51bc0d506b63', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'awaiting_approval', 'require_approval', 1, 'the outcome is unknown', '077675931118fe3e5346022eec954b85', NULL, NULL, NULL, NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"8147cedbf35888f8c7c194b8c22b64b288878f06270cf6210e9d58db7db52465","secret":"90539646cdced1e8eb297b0a45f3e0376a0190f2de454bd35e53056a65f83847"}');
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
