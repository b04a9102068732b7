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
CREATE FUNCTION public.agentrt_commit(sender text, number bigint, wakes boolean, items text[]) RETURNS text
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
  SELECT COALESCE(last.seq, 0), COALESCE(last.hash, ''), (SELECT heads FROM agentrt_receipts WHERE client = sender AND batch >= number)
  INTO head_seq, head_hash, earlier
  FROM (SELECT) AS always LEFT JOIN (SELECT seq, hash FROM events ORDER BY seq DESC LIMIT 1) AS last ON TRUE;
  IF earlier IS NOT NULL THEN RETURN earlier; END IF;
  WHILE i <= cardinality(items) LOOP
    IF items[i] = 'guard' THEN
      EXECUTE items[i + 1] INTO passed;
      result := result || CASE WHEN passed = 1 THEN head_seq || ':' || head_hash ELSE '' END || ',';
      i := i + 2;
    ELSIF items[i] = 'statement' THEN
      IF passed = 1 THEN EXECUTE items[i + 1]; END IF;
      i := i + 2;
    ELSE
      IF passed = 1 THEN
        head_seq := head_seq + 1;
        head_hash := encode(sha256(convert_to(octet_length(head_hash) || ':' || head_hash || ',' || octet_length(head_seq::TEXT) || ':' || head_seq::TEXT || ',' || octet_length(items[i + 1]) || ':' || items[i + 1] || ',' || octet_length(items[i + 2]) || ':' || items[i + 2] || ',' || octet_length(items[i + 3]) || ':' || items[i + 3] || ',' || octet_length(items[i + 4]) || ':' || items[i + 4] || ',' || octet_length(items[i + 5]) || ':' || items[i + 5] || ',', 'UTF8')), 'hex');
        chained := chained || (head_seq, items[i + 1], items[i + 2], items[i + 3], items[i + 4], items[i + 5], head_hash)::events;
      END IF;
      i := i + 6;
    END IF;
  END LOOP;
  INSERT INTO events SELECT * FROM unnest(chained);
  UPDATE agentrt_receipts SET batch = number, heads = result, at = now() WHERE client = sender;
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
INSERT INTO public.approvals VALUES (1, 'd7d5988fbc80a134b59b81c85eac663d', '35d3ab18df5ed3718ba9d66824e17eb4', 0, 'pending', '63689e73c762e7f70c6833713fa2f6732360ddf2a21012505c866b60820e00bd', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798221615907, NULL, NULL, NULL, NULL, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (2, 'c221aa847e0beb64fa70763a1241ddbd', '3ffd9f6f40ceceac6559d9516bc5cf17', 0, 'approved', '7f7cbb3a04f73891caf8c98a8c9d426f827f1b3d7c13dd55fd95cd472a364882', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798221615935, NULL, 1798221615956, 'operator', NULL, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (3, 'f12d5228b174af36f955d30198773689', 'c4712117fcbec2488bc11af8b4a9bb28', 0, 'approved', '9592bace41ba896c4d2858bcf1e92e3766eaafc2bd2f08856f674911efd98d0a', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798221615975, NULL, 1798221615987, 'operator', 1798221615991, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (4, 'a857c92058970c5657a2c21f4253c982', '6a75926d8edb947fc8c6103a66cc3281', 0, 'approved', '3e95e7bb18218a51b16ad300f02b90d102195197869c2ddcec24538b2cf54867', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798221616002, NULL, 1798221616016, 'operator', 1798221616024, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (5, '77b9d99041d123873a4a21f08e4bf9cd', 'a5b9481c462c32c25eee91ef46b7002f', 0, 'approved', 'da74dbac1aeff4be96094f4ee2c14680c7b4ea833148a28f34d9f2ba6d5fb316', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798221616035, NULL, 1798221616051, 'operator', 1798221616061, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (6, '0946ebb7c29027b5c0bf3f021bd353c9', 'a5b9481c462c32c25eee91ef46b7002f', 0, 'pending', 'a8aa97b1bf30553bfd3799ea39860be144bf65909ceac772cd589a38bea6f700', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'interrupted_side_effect', 1798221616070, NULL, NULL, NULL, NULL, NULL, 'default policy: remote changes need approval', '{"value":{"after_attempt":1,"verdict":{"outcome":"require_approval","kind":"remote_mutation","capability":null}}}', '{"value":{"warning":"The first attempt may have taken effect, and may still be running. Approving runs the call again. To run nothing, record what happened with: agentrt resolve","interrupted_because":"the outcome is unknown"}}');
INSERT INTO public.bodies VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 0, 'ba22934fb8f1262d7379877de48ec4488e3ffff651f4058b30b05e57b5aea070', 'be33e64013c076182bc0a1fb36d2f9c4', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 0, 'a4256ef42be93b5c76aad0ca45c0f15a55271c7d4216ee688903cea51a3b98cd', 'bdce408404671d7602b5705afc4aae7e', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 0, 'ef6b2651fa94496905add77cc132f8126bc75c8d8619b8b39d870df17878999e', '6e754ad63b862adfa5728d8e3ee5aaf3', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 0, 'cf2cebee8696ffa2568264469572914a902305b65037ae52b1dd8d941b2b7cfc', 'b94f0c4890bea6719d8450bbf3bb3021', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, '13c3ed79f8d027c99f8b264ce94dc6befe443a33556a4a05f8b4204b25546ae9', '6d4b724bc76951b8559d93a8a3d9e0d2', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, 'ee7754d81bf9576d158aa88b516c3709892c66a830cea6b6ee6575ee526108b9', '12348eecfeea5234d1a528cbaacc9e3e', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, '6c402e7af63c07c7e422a458c713ddd2daed65a102fcf1bcd20fdd3d17116909', 'dce388b8fb91a8252434f8a6ae7fbfa2', '{"receipt":"r1"}');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 1, 'a0e9f7e0b512a20beccd04b5b0bdd7e00494ffc7bb46e4e4e7bd6c285c99bfc8', '88eb2ba2ea2feeab35d59f07f8a9024c', '{"receipt":"r1"}');
INSERT INTO public.bodies VALUES ('6a75926d8edb947fc8c6103a66cc3281', -1, 'cdb6d945c3e01b4b724dabda04d46ba6cb7412af604dcfb203fab8e38acfe0b4', '253c94b82a6e039d4e443303a6028803', '"f380f66af35e951f8452b7c3e2809ca27df6a998f8fa331574b13528489953c3"');
INSERT INTO public.bodies VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, '25518294088b84212eebee53f3441bc4c7c1e8aa983622e9ae34bebfd58e37ed', '0bac69f3b4023161be7b1d025f733185', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, '556b316326b22df7f86a50a06d09feef02a39da64b866f7a433c83448c98f60b', '62008b13d7b48198698c082dcc84b1d2', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, '6663aabad09b3f0c2b079d80f1301cd41e1b0be7e9222edd7cd5494f795138ce', 'ec18c5c0893eb9dffc8800538e0e139d', '{"receipt":"r1"}');
INSERT INTO public.bodies VALUES ('a5b9481c462c32c25eee91ef46b7002f', -1, '6297a4542c85344cff9c48edd3e67e3ba10250c9b361c83e78616a4c45224363', '468c5846dc75f9124de593a412703cec', '"f380f66af35e951f8452b7c3e2809ca27df6a998f8fa331574b13528489953c3"');
INSERT INTO public.bodies VALUES ('a5b9481c462c32c25eee91ef46b7002f', 0, '511477979c8324fe82b7dad9f3773b1ec597fc729ba5554690c9195871a83b0a', 'c24623f8d07f536a216b156dfea0a492', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('a5b9481c462c32c25eee91ef46b7002f', 0, 'f159471cfe74c8f705b5e8ef496d5c2c7bfc57afd24d0f4f49f87d921aff992f', '72968e292c97432110dc0ade0c904c54', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.budgets VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 3, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 1, 7, 2, 0);
INSERT INTO public.budgets VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 3, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 1, 7, 2, 0);
INSERT INTO public.budgets VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 5, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 2, 14, 4, 0);
INSERT INTO public.events VALUES (1, '35d3ab18df5ed3718ba9d66824e17eb4', '', '2026-12-25T18:00:15.892Z', 'run.started', '{"kind":"driver","owner":"default","goal":"pending","key":"pending","limits":{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}}', '7dc3be92bfeb52d8158772edc49b0b94210cc1c79918ab38e31582d60d162f23');
INSERT INTO public.events VALUES (2, '35d3ab18df5ed3718ba9d66824e17eb4', '', '2026-12-25T18:00:15.903Z', 'model.reserved', '{"call_id":"97e13ebf74f01795bd8775846c1ae4e4","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', '0edea4ca5d0f5ca18370017dbf6028b4f90c3f21c8f4086c938d504e07a2f513');
INSERT INTO public.events VALUES (3, '35d3ab18df5ed3718ba9d66824e17eb4', '', '2026-12-25T18:00:15.907Z', 'model.settled', '{"call_id":"97e13ebf74f01795bd8775846c1ae4e4","input_tokens":7,"output_tokens":2,"cost_usd":0}', '7e7d18f70d766ed6066d00ce494445ecb5f001a427ad8ca8e25f7632a6d66fd9');
INSERT INTO public.events VALUES (4, '35d3ab18df5ed3718ba9d66824e17eb4', '862e61bdd2455b2aaa9ac28ef69ac670', '2026-12-25T18:00:15.907Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"a4256ef42be93b5c76aad0ca45c0f15a55271c7d4216ee688903cea51a3b98cd","secret":"ba22934fb8f1262d7379877de48ec4488e3ffff651f4058b30b05e57b5aea070"},"index":0}', '4fe9fe43d9eb58c4bfa266c7f1eaec3ec41695f71ff427391234803785fde81e');
INSERT INTO public.events VALUES (5, '35d3ab18df5ed3718ba9d66824e17eb4', '862e61bdd2455b2aaa9ac28ef69ac670', '2026-12-25T18:00:15.907Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '9273ea113be747ae10746241150b13f6c08844d73ca5acfe04297f4068459a80');
INSERT INTO public.events VALUES (6, '35d3ab18df5ed3718ba9d66824e17eb4', '862e61bdd2455b2aaa9ac28ef69ac670', '2026-12-25T18:00:15.907Z', 'approval.requested', '{"approval_id":"d7d5988fbc80a134b59b81c85eac663d","kind":"remote_mutation","hash":"63689e73c762e7f70c6833713fa2f6732360ddf2a21012505c866b60820e00bd"}', '9f744b8348c965349ef872bad543aca33e4ede2972f9e951341fb26a88a863fa');
INSERT INTO public.events VALUES (7, '3ffd9f6f40ceceac6559d9516bc5cf17', '', '2026-12-25T18:00:15.920Z', 'run.started', '{"kind":"driver","owner":"default","goal":"approved","key":"approved","limits":{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}}', 'd99f28dd3ad1590f0ec3507673c6b2e70150f750d69ea458cd07ed5e3033c57a');
INSERT INTO public.events VALUES (8, '3ffd9f6f40ceceac6559d9516bc5cf17', '', '2026-12-25T18:00:15.931Z', 'model.reserved', '{"call_id":"e9ebd04fc6c14e07a29bff2738d8dd7d","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', 'b7c627cfe11aa53fd883968f137da03df7605d4ae0358cb40a0c98420352ed5d');
INSERT INTO public.events VALUES (9, '3ffd9f6f40ceceac6559d9516bc5cf17', '', '2026-12-25T18:00:15.935Z', 'model.settled', '{"call_id":"e9ebd04fc6c14e07a29bff2738d8dd7d","input_tokens":7,"output_tokens":2,"cost_usd":0}', '550f5f3caee9b72896ab710470c2a51ebd62ac61e667de5e4b23b996fee8355e');
INSERT INTO public.events VALUES (10, '3ffd9f6f40ceceac6559d9516bc5cf17', '4badd81f0cec8d98efc72f105f8a3d2f', '2026-12-25T18:00:15.935Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"cf2cebee8696ffa2568264469572914a902305b65037ae52b1dd8d941b2b7cfc","secret":"ef6b2651fa94496905add77cc132f8126bc75c8d8619b8b39d870df17878999e"},"index":0}', '3c5409df61f4f453f366e9269ebc23e0ab118e8243f6027b494b8772003c4c2a');
INSERT INTO public.events VALUES (11, '3ffd9f6f40ceceac6559d9516bc5cf17', '4badd81f0cec8d98efc72f105f8a3d2f', '2026-12-25T18:00:15.935Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '93a071efab60b7dc55da869f4a58bf87e558a86334f48dc243ff7a843699c265');
INSERT INTO public.events VALUES (12, '3ffd9f6f40ceceac6559d9516bc5cf17', '4badd81f0cec8d98efc72f105f8a3d2f', '2026-12-25T18:00:15.935Z', 'approval.requested', '{"approval_id":"c221aa847e0beb64fa70763a1241ddbd","kind":"remote_mutation","hash":"7f7cbb3a04f73891caf8c98a8c9d426f827f1b3d7c13dd55fd95cd472a364882"}', '4a05d6755541950e988379e0108458f4bcdff94d02471cac3e047627f7798f96');
INSERT INTO public.events VALUES (13, '3ffd9f6f40ceceac6559d9516bc5cf17', '4badd81f0cec8d98efc72f105f8a3d2f', '2026-12-25T18:00:15.956Z', 'approval.decided', '{"approval_id":"c221aa847e0beb64fa70763a1241ddbd","status":"approved","by":"operator","hash":"7f7cbb3a04f73891caf8c98a8c9d426f827f1b3d7c13dd55fd95cd472a364882"}', '47f4b531b0b5b1a00ab9466803096351fb26cc8cff359970090525345f1c1c61');
INSERT INTO public.events VALUES (14, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T18:00:15.966Z', 'run.started', '{"kind":"driver","owner":"default","goal":"completed","key":"completed","limits":{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}}', '58261e33682750ee1fea3df595fe6a62e9b00ecd5ed1540e38875aacdf9f202a');
INSERT INTO public.events VALUES (15, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T18:00:15.970Z', 'model.reserved', '{"call_id":"6c3ffe915f9524350b786b29241697b6","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', '107208caaab7c6b41b4e948a2a4dfecfa4750c6b78d499f326d1918e592a1dbc');
INSERT INTO public.events VALUES (16, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T18:00:15.975Z', 'model.settled', '{"call_id":"6c3ffe915f9524350b786b29241697b6","input_tokens":7,"output_tokens":2,"cost_usd":0}', '1249757c02949bddb6f4ee231ee6de87c98a2d8b2fbe932cb3143a63f47ea3fb');
INSERT INTO public.events VALUES (17, 'c4712117fcbec2488bc11af8b4a9bb28', '3c66002464c098c4ee3d085997bb7582', '2026-12-25T18:00:15.975Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"ee7754d81bf9576d158aa88b516c3709892c66a830cea6b6ee6575ee526108b9","secret":"13c3ed79f8d027c99f8b264ce94dc6befe443a33556a4a05f8b4204b25546ae9"},"index":0}', 'b88afa8914d6f6e4a61df13194971506de717a6bfafc6e776c9336fd0057b0cb');
INSERT INTO public.events VALUES (18, 'c4712117fcbec2488bc11af8b4a9bb28', '3c66002464c098c4ee3d085997bb7582', '2026-12-25T18:00:15.975Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '2176e50b4290ae17f5c2d6aac8f4c48f0a0ab472e3732d7e02a0ab2233bddfd1');
INSERT INTO public.events VALUES (19, 'c4712117fcbec2488bc11af8b4a9bb28', '3c66002464c098c4ee3d085997bb7582', '2026-12-25T18:00:15.975Z', 'approval.requested', '{"approval_id":"f12d5228b174af36f955d30198773689","kind":"remote_mutation","hash":"9592bace41ba896c4d2858bcf1e92e3766eaafc2bd2f08856f674911efd98d0a"}', 'acbe8b9d89d1d1af140732d38b5b1dfa14638adc6727509a70b49659bbb5a0e1');
INSERT INTO public.events VALUES (20, 'c4712117fcbec2488bc11af8b4a9bb28', '3c66002464c098c4ee3d085997bb7582', '2026-12-25T18:00:15.987Z', 'approval.decided', '{"approval_id":"f12d5228b174af36f955d30198773689","status":"approved","by":"operator","hash":"9592bace41ba896c4d2858bcf1e92e3766eaafc2bd2f08856f674911efd98d0a"}', '936c67392b7332055fa6e978d57cc51b67c646a70b390878e67dc7fe3a6448a2');
INSERT INTO public.events VALUES (21, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T18:00:15.991Z', 'run.resumed', '{}', '381cb897020e143c7ea2d9cbd6a3d786f94b80c30a7a39f75d6ec6fcec9d5e12');
INSERT INTO public.events VALUES (22, 'c4712117fcbec2488bc11af8b4a9bb28', '3c66002464c098c4ee3d085997bb7582', '2026-12-25T18:00:15.991Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', 'eea187b7c841937fdde352b021a003ed2293f95e048d883b159223e2ab3e8d72');
INSERT INTO public.events VALUES (23, 'c4712117fcbec2488bc11af8b4a9bb28', '3c66002464c098c4ee3d085997bb7582', '2026-12-25T18:00:15.991Z', 'step.tool_started', '{"tool":"pay","attempt":1,"approval_id":"f12d5228b174af36f955d30198773689"}', 'dbf5b0b67e1a2252bea7a284ae544a6543c1ad2540360f0558e0e147eaba0201');
INSERT INTO public.events VALUES (24, 'c4712117fcbec2488bc11af8b4a9bb28', '3c66002464c098c4ee3d085997bb7582', '2026-12-25T18:00:15.992Z', 'step.tool_finished', '{"status":"done","observation":"result","output":"6c402e7af63c07c7e422a458c713ddd2daed65a102fcf1bcd20fdd3d17116909","attempt":1}', 'ca626c45e16b143bafd0ff190412f802332179efdae11b201b6316dccdd790b7');
INSERT INTO public.events VALUES (25, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T18:00:15.995Z', 'model.reserved', '{"call_id":"e50ba3d89dc6529c6d235b624e78fd8c","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', '66376101e93d329022cf44c215df709c9faf7eee8c7cb4138971a1e6f71432d5');
INSERT INTO public.events VALUES (26, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T18:00:15.998Z', 'model.settled', '{"call_id":"e50ba3d89dc6529c6d235b624e78fd8c","input_tokens":7,"output_tokens":2,"cost_usd":0}', 'fa1f7a9bdf7dd9fcc54ba85613882ce24a91de71aa1e6c869dff5bbb73d85738');
INSERT INTO public.events VALUES (27, 'c4712117fcbec2488bc11af8b4a9bb28', '7c3275cc6a3cf07bdc3bb2e27d8d46e1', '2026-12-25T18:00:15.998Z', 'step.decided', '{"kind":"complete","index":1}', '805465660dd1b31067f55f417b12dac655aef88b07a6d617e7f43b63d1ef06a1');
INSERT INTO public.events VALUES (28, 'c4712117fcbec2488bc11af8b4a9bb28', '7c3275cc6a3cf07bdc3bb2e27d8d46e1', '2026-12-25T18:00:15.998Z', 'step.ended', '{"status":"done","observation":"result","output":"a0e9f7e0b512a20beccd04b5b0bdd7e00494ffc7bb46e4e4e7bd6c285c99bfc8"}', '99df077b6760bf8653cffbbcbe7383d3c8c8f47aeaffb7a55855889a1f4d4671');
INSERT INTO public.events VALUES (29, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T18:00:15.998Z', 'run.finished', '{"status":"COMPLETED","reason":"goal_completed"}', '12c4ae5a794a55ed64a39fd0f10b2f701ed7b96985f2e459b2ce0a97a08137d0');
INSERT INTO public.events VALUES (30, '6a75926d8edb947fc8c6103a66cc3281', '', '2026-12-25T18:00:16.002Z', 'run.started', '{"kind":"gate","owner":"default","goal":"pay (done)","key":"done","input":"cdb6d945c3e01b4b724dabda04d46ba6cb7412af604dcfb203fab8e38acfe0b4","limits":{}}', '772136b67985cd6e2db0c19e51f90157ac58c520f9e76d0bc01ed2c48b918df9');
INSERT INTO public.events VALUES (31, '6a75926d8edb947fc8c6103a66cc3281', '4267eed41a11b6779cb938aea3fbdfd4', '2026-12-25T18:00:16.002Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"556b316326b22df7f86a50a06d09feef02a39da64b866f7a433c83448c98f60b","secret":"25518294088b84212eebee53f3441bc4c7c1e8aa983622e9ae34bebfd58e37ed"},"index":0}', '71b364d3bef4580af7fa8446b9e1b1f4843fa57bd60cc7314ae00c0cb12ad672');
INSERT INTO public.events VALUES (32, '6a75926d8edb947fc8c6103a66cc3281', '4267eed41a11b6779cb938aea3fbdfd4', '2026-12-25T18:00:16.002Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '09026473a8b2abfdee57041c6d39f8a1148c83fb8e17886d35631252d7ade917');
INSERT INTO public.events VALUES (33, '6a75926d8edb947fc8c6103a66cc3281', '4267eed41a11b6779cb938aea3fbdfd4', '2026-12-25T18:00:16.002Z', 'approval.requested', '{"approval_id":"a857c92058970c5657a2c21f4253c982","kind":"remote_mutation","hash":"3e95e7bb18218a51b16ad300f02b90d102195197869c2ddcec24538b2cf54867"}', '3691adb89c62acb218e1c47b8807766cc3fc1e1e178e6e9ae37876dd9802ba62');
INSERT INTO public.events VALUES (34, '6a75926d8edb947fc8c6103a66cc3281', '4267eed41a11b6779cb938aea3fbdfd4', '2026-12-25T18:00:16.016Z', 'approval.decided', '{"approval_id":"a857c92058970c5657a2c21f4253c982","status":"approved","by":"operator","hash":"3e95e7bb18218a51b16ad300f02b90d102195197869c2ddcec24538b2cf54867"}', 'e5056dacdcd472e6e1c271e481d2162d919541b12bfb9801303071d7dd1f372a');
INSERT INTO public.events VALUES (35, '6a75926d8edb947fc8c6103a66cc3281', '', '2026-12-25T18:00:16.024Z', 'run.resumed', '{}', 'af3891491ca088e310b50d081deacf2906a29d1585871d9ab0ddd2ccea1ae5ff');
INSERT INTO public.events VALUES (36, '6a75926d8edb947fc8c6103a66cc3281', '4267eed41a11b6779cb938aea3fbdfd4', '2026-12-25T18:00:16.024Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '911d1a7416566d17696fc7e7545d60d5223c0ab5ffae9c6fbe2f0bcc04fc7503');
INSERT INTO public.events VALUES (37, '6a75926d8edb947fc8c6103a66cc3281', '4267eed41a11b6779cb938aea3fbdfd4', '2026-12-25T18:00:16.024Z', 'step.tool_started', '{"tool":"pay","attempt":1,"approval_id":"a857c92058970c5657a2c21f4253c982"}', 'ad410fe67c1e8ef53467f8d48216ec2e3abb1f8df2e0f687b0a4969f91d89a94');
INSERT INTO public.events VALUES (38, '6a75926d8edb947fc8c6103a66cc3281', '4267eed41a11b6779cb938aea3fbdfd4', '2026-12-25T18:00:16.031Z', 'step.tool_finished', '{"status":"done","observation":"result","output":"6663aabad09b3f0c2b079d80f1301cd41e1b0be7e9222edd7cd5494f795138ce","attempt":1}', '3dde272977ee84d4397b344487d0b2a2e34b35535816bf36fab5254203dc4a5b');
INSERT INTO public.events VALUES (39, '6a75926d8edb947fc8c6103a66cc3281', '', '2026-12-25T18:00:16.031Z', 'run.finished', '{"status":"COMPLETED","reason":"goal_completed"}', '38c13f6c5b664aada3c82735f691ccb491065f7cadee84717ce45b8293b4c9da');
INSERT INTO public.events VALUES (40, 'a5b9481c462c32c25eee91ef46b7002f', '', '2026-12-25T18:00:16.035Z', 'run.started', '{"kind":"gate","owner":"default","goal":"pay (interrupted)","key":"interrupted","input":"6297a4542c85344cff9c48edd3e67e3ba10250c9b361c83e78616a4c45224363","context":"line drops","limits":{}}', 'b95f7c8a1d29edee0b245a274cffb47e32c31aaaa43816cfb31eb338c21608e4');
INSERT INTO public.events VALUES (41, 'a5b9481c462c32c25eee91ef46b7002f', '4de5bd27804d821c4f59c0d60ff8e108', '2026-12-25T18:00:16.035Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"f159471cfe74c8f705b5e8ef496d5c2c7bfc57afd24d0f4f49f87d921aff992f","secret":"511477979c8324fe82b7dad9f3773b1ec597fc729ba5554690c9195871a83b0a"},"index":0}', '014352e9cd65387e26e69f802e3fa65402e5f51763e3b77ff281331972489a74');
INSERT INTO public.events VALUES (42, 'a5b9481c462c32c25eee91ef46b7002f', '4de5bd27804d821c4f59c0d60ff8e108', '2026-12-25T18:00:16.035Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '5bca42ef52c6ddeb049b5a0c8dc90a194c238409f4e904a0184b474a96a819dd');
INSERT INTO public.events VALUES (43, 'a5b9481c462c32c25eee91ef46b7002f', '4de5bd27804d821c4f59c0d60ff8e108', '2026-12-25T18:00:16.035Z', 'approval.requested', '{"approval_id":"77b9d99041d123873a4a21f08e4bf9cd","kind":"remote_mutation","hash":"da74dbac1aeff4be96094f4ee2c14680c7b4ea833148a28f34d9f2ba6d5fb316"}', '06b4416856990bbca5f4ced198f2a177982a1825c9f08a69224e085fd8063df7');
INSERT INTO public.events VALUES (44, 'a5b9481c462c32c25eee91ef46b7002f', '4de5bd27804d821c4f59c0d60ff8e108', '2026-12-25T18:00:16.051Z', 'approval.decided', '{"approval_id":"77b9d99041d123873a4a21f08e4bf9cd","status":"approved","by":"operator","hash":"da74dbac1aeff4be96094f4ee2c14680c7b4ea833148a28f34d9f2ba6d5fb316"}', '70f218fa5e6d7de0ed8fcd12bc693aec11c4eeb10afc6ce3cc1c015d8eca401d');
INSERT INTO public.events VALUES (45, 'a5b9481c462c32c25eee91ef46b7002f', '', '2026-12-25T18:00:16.061Z', 'run.resumed', '{}', 'c9c4db14c7fdda71aff1f5960629dbb6de527cc4115e1ef1d3fda133830d01f7');
INSERT INTO public.events VALUES (46, 'a5b9481c462c32c25eee91ef46b7002f', '4de5bd27804d821c4f59c0d60ff8e108', '2026-12-25T18:00:16.061Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', 'b46eacbe388aacfcba9e078b2d480af03fff08f9918c328e9de557a299a12e11');
INSERT INTO public.events VALUES (47, 'a5b9481c462c32c25eee91ef46b7002f', '4de5bd27804d821c4f59c0d60ff8e108', '2026-12-25T18:00:16.061Z', 'step.tool_started', '{"tool":"pay","attempt":1,"approval_id":"77b9d99041d123873a4a21f08e4bf9cd"}', 'bb5ccf47bf7b5300e9cabb04c3f0a516f26783cfbcf54f99439b69f9d3afe196');
INSERT INTO public.events VALUES (48, 'a5b9481c462c32c25eee91ef46b7002f', '4de5bd27804d821c4f59c0d60ff8e108', '2026-12-25T18:00:16.070Z', 'step.interrupted', '{"attempt":1,"cause":"the outcome is unknown"}', '7b05c25ff8d7e1e93c8eac53902bde274b99fa017b74c31a76929ea0557b4f78');
INSERT INTO public.events VALUES (49, 'a5b9481c462c32c25eee91ef46b7002f', '4de5bd27804d821c4f59c0d60ff8e108', '2026-12-25T18:00:16.070Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '01c18d46b74209f004c8576ea31807e5e196f2b523458e812e98125231f76995');
INSERT INTO public.events VALUES (50, 'a5b9481c462c32c25eee91ef46b7002f', '4de5bd27804d821c4f59c0d60ff8e108', '2026-12-25T18:00:16.070Z', 'approval.requested', '{"approval_id":"0946ebb7c29027b5c0bf3f021bd353c9","kind":"interrupted_side_effect","capability":{"after_attempt":1,"verdict":{"outcome":"require_approval","kind":"remote_mutation","capability":null}},"presentation":{"warning":"The first attempt may have taken effect, and may still be running. Approving runs the call again. To run nothing, record what happened with: agentrt resolve","interrupted_because":"the outcome is unknown"},"hash":"a8aa97b1bf30553bfd3799ea39860be144bf65909ceac772cd589a38bea6f700"}', '31bca2d0b11542473fff0cba62c892a17a3adf2f33f4ddb70eab3f611a8e8d2b');
INSERT INTO public.runs VALUES (5, 'a5b9481c462c32c25eee91ef46b7002f', 4, 'gate', 'default', NULL, 'a5b9481c462c32c25eee91ef46b7002f', 'WAITING_FOR_APPROVAL', NULL, 1, 0, 0, 0, 0, 10, '0946ebb7c29027b5c0bf3f021bd353c9', NULL, NULL, 1798221646072, 1798221616035, NULL, NULL, '6297a4542c85344cff9c48edd3e67e3ba10250c9b361c83e78616a4c45224363', '{}', '"line drops"', NULL, 'pay (interrupted)');
INSERT INTO public.runs VALUES (1, '35d3ab18df5ed3718ba9d66824e17eb4', 3, 'driver', 'default', NULL, '35d3ab18df5ed3718ba9d66824e17eb4', 'WAITING_FOR_APPROVAL', NULL, 1, 1, 7, 2, 0, 15, 'd7d5988fbc80a134b59b81c85eac663d', NULL, NULL, 1798221645910, 1798221615892, NULL, NULL, NULL, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 'null', NULL, 'pending');
INSERT INTO public.runs VALUES (2, '3ffd9f6f40ceceac6559d9516bc5cf17', 4, 'driver', 'default', NULL, '3ffd9f6f40ceceac6559d9516bc5cf17', 'WAITING_FOR_APPROVAL', NULL, 1, 1, 7, 2, 0, 15, NULL, NULL, NULL, 1798221645936, 1798221615920, NULL, NULL, NULL, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 'null', NULL, 'approved');
INSERT INTO public.runs VALUES (3, 'c4712117fcbec2488bc11af8b4a9bb28', 8, 'driver', 'default', NULL, 'c4712117fcbec2488bc11af8b4a9bb28', 'COMPLETED', 'goal_completed', 2, 2, 14, 4, 0, 17, NULL, NULL, NULL, 1798221645999, 1798221615966, 1798221615998, NULL, NULL, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 'null', NULL, 'completed');
INSERT INTO public.runs VALUES (4, '6a75926d8edb947fc8c6103a66cc3281', 4, 'gate', 'default', NULL, '6a75926d8edb947fc8c6103a66cc3281', 'COMPLETED', 'goal_completed', 1, 0, 0, 0, 0, 9, NULL, NULL, NULL, 1798221646032, 1798221616002, 1798221616031, NULL, 'cdb6d945c3e01b4b724dabda04d46ba6cb7412af604dcfb203fab8e38acfe0b4', '{}', 'null', NULL, 'pay (done)');
INSERT INTO public.steps VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 0, '862e61bdd2455b2aaa9ac28ef69ac670', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'awaiting_approval', 'require_approval', 0, NULL, 'd7d5988fbc80a134b59b81c85eac663d', NULL, NULL, NULL, NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"a4256ef42be93b5c76aad0ca45c0f15a55271c7d4216ee688903cea51a3b98cd","secret":"ba22934fb8f1262d7379877de48ec4488e3ffff651f4058b30b05e57b5aea070"}');
INSERT INTO public.steps VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 0, '4badd81f0cec8d98efc72f105f8a3d2f', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'awaiting_approval', 'require_approval', 0, NULL, 'c221aa847e0beb64fa70763a1241ddbd', NULL, NULL, NULL, NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"cf2cebee8696ffa2568264469572914a902305b65037ae52b1dd8d941b2b7cfc","secret":"ef6b2651fa94496905add77cc132f8126bc75c8d8619b8b39d870df17878999e"}');
INSERT INTO public.steps VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, '3c66002464c098c4ee3d085997bb7582', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'done', 'require_approval', 1, NULL, 'f12d5228b174af36f955d30198773689', 'result', '6c402e7af63c07c7e422a458c713ddd2daed65a102fcf1bcd20fdd3d17116909', '{"receipt":"r1"}', NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"ee7754d81bf9576d158aa88b516c3709892c66a830cea6b6ee6575ee526108b9","secret":"13c3ed79f8d027c99f8b264ce94dc6befe443a33556a4a05f8b4204b25546ae9"}');
INSERT INTO public.steps VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 1, '7c3275cc6a3cf07bdc3bb2e27d8d46e1', 'complete', '', NULL, NULL, 'done', NULL, 0, NULL, NULL, 'result', 'a0e9f7e0b512a20beccd04b5b0bdd7e00494ffc7bb46e4e4e7bd6c285c99bfc8', '{"receipt":"r1"}', NULL, '{"value":{}}');
INSERT INTO public.steps VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, '4267eed41a11b6779cb938aea3fbdfd4', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'done', 'require_approval', 1, NULL, 'a857c92058970c5657a2c21f4253c982', 'result', '6663aabad09b3f0c2b079d80f1301cd41e1b0be7e9222edd7cd5494f795138ce', '{"receipt":"r1"}', NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"556b316326b22df7f86a50a06d09feef02a39da64b866f7a433c83448c98f60b","secret":"25518294088b84212eebee53f3441bc4c7c1e8aa983622e9ae34bebfd58e37ed"}');
INSERT INTO public.steps VALUES ('a5b9481c462c32c25eee91ef46b7002f', 0, '4de5bd27804d821c4f59c0d60ff8e108', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'awaiting_approval', 'require_approval', 1, 'the outcome is unknown', '0946ebb7c29027b5c0bf3f021bd353c9', NULL, NULL, NULL, NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"f159471cfe74c8f705b5e8ef496d5c2c7bfc57afd24d0f4f49f87d921aff992f","secret":"511477979c8324fe82b7dad9f3773b1ec597fc729ba5554690c9195871a83b0a"}');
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
