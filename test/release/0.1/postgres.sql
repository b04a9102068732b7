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
INSERT INTO public.approvals VALUES (1, '474ae402f0e15695ebe338505e97ed4f', '35d3ab18df5ed3718ba9d66824e17eb4', 0, 'pending', '801c91457fa11de82c7489725b3f7b2e942673c77fc4324a124371df32afe8cf', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798239040839, NULL, NULL, NULL, NULL, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (2, '44366ea7326988d9d959d2cca762238e', '3ffd9f6f40ceceac6559d9516bc5cf17', 0, 'approved', 'd7e61efea3dd20638b8763280215a284efdbdcd4dff484b7acf078dca32e9664', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798239040847, NULL, 1798239040852, 'operator', NULL, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (3, 'ad79c3b18f48c5dff3246440df67761d', 'c4712117fcbec2488bc11af8b4a9bb28', 0, 'approved', 'ac86a4f9b3e96cb6cd99a841d6b0386203265250c291cc1601ec9819b106fde5', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798239040856, NULL, 1798239040859, 'operator', 1798239040861, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (4, 'b88922b259a69aba3ef05678a45307b5', '6a75926d8edb947fc8c6103a66cc3281', 0, 'approved', 'b68274cf0c6b55589b3edefc6e069dba122aab80a5ab79b4b4ee3f50a282e495', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798239040868, NULL, 1798239040872, 'operator', 1798239040875, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (5, '3d8bb45e258f01d557752074a5460ea1', 'a5b9481c462c32c25eee91ef46b7002f', 0, 'approved', '9bc75905fe6a27766f5547f6958170651a8c681f212a4a1fdcd2fba245ab1592', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 1798239040879, NULL, 1798239040882, 'operator', 1798239040884, NULL, 'default policy: remote changes need approval', '{"value":null}', '{"value":null}');
INSERT INTO public.approvals VALUES (6, 'd40aa812fe4fd1d73df3428c70fd3e81', 'a5b9481c462c32c25eee91ef46b7002f', 0, 'pending', '6183f1963e3912138d8e5eff9fa2c80f60496dbf007c5a5397b0ddaac86464ef', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'interrupted_side_effect', 1798239040886, NULL, NULL, NULL, NULL, NULL, 'default policy: remote changes need approval', '{"value":{"after_attempt":1,"verdict":{"outcome":"require_approval","kind":"remote_mutation","capability":null}}}', '{"value":{"warning":"The first attempt may have taken effect, and may still be running. Approving runs the call again. To run nothing, record what happened with: agentrt resolve","interrupted_because":"the outcome is unknown"}}');
INSERT INTO public.bodies VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 0, '94e3a16c6faf84a271af2b0bad5b90c56ed44edb2f9c0d180ed15b4b081315af', '4df66cf07718d22de12994a97a14af7f', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 0, '5bf5e425cac12dd3a84d0e67baa34b154e5f8c3b05231c3445632f6b317b53f6', '40dc6a6bb7ba3dce702732d3c791a398', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 0, '2cd23b4bc4466a2e6dfa996328ef3842a9d1ecc7198528c73fdbb092618247c8', 'a0c7a203bcd29de068b8e2fb0423fb32', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 0, '0207ff0077b2dcf5b2ca3de66f80e30c17a7aa25ad6e78a4d92ef1dce7a29481', '882c38c6bfcb6dc2889931fa9db4e3c1', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, 'cc76cc0c575c8df99749b4081eca9fe22ef96a381cbfb1c92c386fd58a31e5b6', 'aea327ce6dd7d737dc3d0706a572596d', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, 'f797cb79d3cb4fc7dd82bab5b9073dc54e47cf47b54fcc3fa8d1ca9695a32bf7', '1c5e648dbb9056e8f74505cea99fd2e2', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, '9aaf16af46fc03b4bf762a03a6e290481b6f74d989bd466880766663bb580bc6', '031fc7c704cfe35985ea5d4796df2ac9', '{"receipt":"r1"}');
INSERT INTO public.bodies VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 1, '021ace3ccace6077668100be2b3aab3cdee433273f5387caaf14f08512f24e00', '3efbf007b42f9438200215ec6c5437cc', '{"receipt":"r1"}');
INSERT INTO public.bodies VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, 'bc10e8a5d687a453aee75ebc16e8b37d1ca475c15b86032d6d019aac48fe3879', '2267e9dc481224ef49b20f49688ec434', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, '9f7ad0abc3a7d15c0363b06699047248776dae43f23b0700666919f8d571cd35', '391aa6c77113157b558e92ce29e3e2f8', '[[["card"],"4242424242424242"]]');
INSERT INTO public.bodies VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, 'a79ddf5c96d4181b7d01a4ffe155f2b51db0ec18da6dc176f39d1e512ac952c6', '8955131e10fdab311ff518eb7f706fd8', '{"receipt":"r1"}');
INSERT INTO public.bodies VALUES ('a5b9481c462c32c25eee91ef46b7002f', 0, 'a216eee9432a67e0f9a7eac14ebe627becac23877924e00b44f68d8ba0e362e3', '459ebc45a3e791add1f3653be2da7210', '[[["memo"],"long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long long "]]');
INSERT INTO public.bodies VALUES ('a5b9481c462c32c25eee91ef46b7002f', 0, 'bf440cb0b3eb7cc306ae840021695b049725b7347e09292b9bb159919994b3ce', 'f3995f32254868d7b78524c870643f10', '[[["card"],"4242424242424242"]]');
INSERT INTO public.budgets VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 3, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 1, 7, 2, 0);
INSERT INTO public.budgets VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 3, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 1, 7, 2, 0);
INSERT INTO public.budgets VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 5, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 2, 14, 4, 0);
INSERT INTO public.events VALUES (1, '35d3ab18df5ed3718ba9d66824e17eb4', '', '2026-12-25T22:50:40.830Z', 'run.started', '{"kind":"driver","owner":"default","goal":"pending","key":"pending","limits":{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}}', '857eccb94d0f45ee669492bc88945cdb84fd7020d63529aa172582766fc23d17');
INSERT INTO public.events VALUES (2, '35d3ab18df5ed3718ba9d66824e17eb4', '', '2026-12-25T22:50:40.836Z', 'model.reserved', '{"call_id":"06ee51756f7359d241085b7223bb4807","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', '625ba8e890a2379a1e83778d081ff76c550839ab4e5896323635a9533e334bbe');
INSERT INTO public.events VALUES (3, '35d3ab18df5ed3718ba9d66824e17eb4', '', '2026-12-25T22:50:40.839Z', 'model.settled', '{"call_id":"06ee51756f7359d241085b7223bb4807","input_tokens":7,"output_tokens":2,"cost_usd":0}', '718add4aeeccd6be23824344a13cf7904fe68acb42a74d8bb7fc7992958e9023');
INSERT INTO public.events VALUES (4, '35d3ab18df5ed3718ba9d66824e17eb4', '320bedf9998a50bf4dd3b322c9f7fe84', '2026-12-25T22:50:40.839Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"94e3a16c6faf84a271af2b0bad5b90c56ed44edb2f9c0d180ed15b4b081315af","secret":"5bf5e425cac12dd3a84d0e67baa34b154e5f8c3b05231c3445632f6b317b53f6"},"index":0}', 'cabaf2735aa9184de4db1a04813a0d7a8f488556ba35997059dba517ec2af67f');
INSERT INTO public.events VALUES (5, '35d3ab18df5ed3718ba9d66824e17eb4', '320bedf9998a50bf4dd3b322c9f7fe84', '2026-12-25T22:50:40.839Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '7103a7578c104134350594b54f72d806245658b9a4a46b19894af0a2aee2a2d1');
INSERT INTO public.events VALUES (6, '35d3ab18df5ed3718ba9d66824e17eb4', '320bedf9998a50bf4dd3b322c9f7fe84', '2026-12-25T22:50:40.839Z', 'approval.requested', '{"approval_id":"474ae402f0e15695ebe338505e97ed4f","kind":"remote_mutation","hash":"801c91457fa11de82c7489725b3f7b2e942673c77fc4324a124371df32afe8cf"}', '27c32f0bd9611eb7ef2bdcb694498fcd20832b0f7e112d0310b4409a13cf5715');
INSERT INTO public.events VALUES (7, '3ffd9f6f40ceceac6559d9516bc5cf17', '', '2026-12-25T22:50:40.844Z', 'run.started', '{"kind":"driver","owner":"default","goal":"approved","key":"approved","limits":{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}}', '8587ff0a7de355e22476eb1c4926a0238219b2ee36d580f70314243d9fee840a');
INSERT INTO public.events VALUES (8, '3ffd9f6f40ceceac6559d9516bc5cf17', '', '2026-12-25T22:50:40.846Z', 'model.reserved', '{"call_id":"027871a4570afdaaa896771bbf6f67d7","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', 'c36b7b1143a847dc41b7e2236293112c1f0e83e867317f129c1223fe6d5fecdc');
INSERT INTO public.events VALUES (9, '3ffd9f6f40ceceac6559d9516bc5cf17', '', '2026-12-25T22:50:40.847Z', 'model.settled', '{"call_id":"027871a4570afdaaa896771bbf6f67d7","input_tokens":7,"output_tokens":2,"cost_usd":0}', '76b1fe7000aed83ea4b21aa249d132f10d31a0b550d8464cba9d0961819215b4');
INSERT INTO public.events VALUES (10, '3ffd9f6f40ceceac6559d9516bc5cf17', '5bcd7ddfd89174e4681c71d6ea7eefcf', '2026-12-25T22:50:40.847Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"2cd23b4bc4466a2e6dfa996328ef3842a9d1ecc7198528c73fdbb092618247c8","secret":"0207ff0077b2dcf5b2ca3de66f80e30c17a7aa25ad6e78a4d92ef1dce7a29481"},"index":0}', '59b8c45a44ba1a06fa7e8aa70190a2824e18d3a2477ce6a638b3f41da7700d8e');
INSERT INTO public.events VALUES (11, '3ffd9f6f40ceceac6559d9516bc5cf17', '5bcd7ddfd89174e4681c71d6ea7eefcf', '2026-12-25T22:50:40.847Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', 'e3d2cd0f58e792692d3a407075174e8bdd13b6f662e9eb72b711e4b127160993');
INSERT INTO public.events VALUES (12, '3ffd9f6f40ceceac6559d9516bc5cf17', '5bcd7ddfd89174e4681c71d6ea7eefcf', '2026-12-25T22:50:40.847Z', 'approval.requested', '{"approval_id":"44366ea7326988d9d959d2cca762238e","kind":"remote_mutation","hash":"d7e61efea3dd20638b8763280215a284efdbdcd4dff484b7acf078dca32e9664"}', 'ae5ba1f6afcb310c65d20834b58cf68855f69d9640a1b6e0de722d4b853ace07');
INSERT INTO public.events VALUES (13, '3ffd9f6f40ceceac6559d9516bc5cf17', '5bcd7ddfd89174e4681c71d6ea7eefcf', '2026-12-25T22:50:40.852Z', 'approval.decided', '{"approval_id":"44366ea7326988d9d959d2cca762238e","status":"approved","by":"operator","hash":"d7e61efea3dd20638b8763280215a284efdbdcd4dff484b7acf078dca32e9664"}', '6d25be7f4e09f139c606c5b322d453de85a21a29b92f35447f795cedec6ff3b4');
INSERT INTO public.events VALUES (14, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T22:50:40.854Z', 'run.started', '{"kind":"driver","owner":"default","goal":"completed","key":"completed","limits":{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}}', 'bc60656e9c5efdceb7e89f36e7a81beeff618b4613ed42caeebc01fe4972c37b');
INSERT INTO public.events VALUES (15, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T22:50:40.855Z', 'model.reserved', '{"call_id":"f0365b8b5f8f54b36b9f9882f77f90aa","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', '5f4f8e852970315f618333d0fe025af49917b2f74349ed815decf74cafcf471f');
INSERT INTO public.events VALUES (16, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T22:50:40.856Z', 'model.settled', '{"call_id":"f0365b8b5f8f54b36b9f9882f77f90aa","input_tokens":7,"output_tokens":2,"cost_usd":0}', '34244c84ab5b3bb75f12fb7144133cf2476c1e4dc0306b0d0f6377233b592ace');
INSERT INTO public.events VALUES (17, 'c4712117fcbec2488bc11af8b4a9bb28', 'badd7e2ff9ab03bea05a6bf0bca809ef', '2026-12-25T22:50:40.856Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"cc76cc0c575c8df99749b4081eca9fe22ef96a381cbfb1c92c386fd58a31e5b6","secret":"f797cb79d3cb4fc7dd82bab5b9073dc54e47cf47b54fcc3fa8d1ca9695a32bf7"},"index":0}', '92adfc5407081ff7813f0720c0e98784b9c1c3442b26b1ba28c34fa94dc6ea62');
INSERT INTO public.events VALUES (18, 'c4712117fcbec2488bc11af8b4a9bb28', 'badd7e2ff9ab03bea05a6bf0bca809ef', '2026-12-25T22:50:40.856Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '64a82f57b4d7f4a5b9f0ec8862c2f29fcbaba288f8cc0c145a84ad351a9d21b4');
INSERT INTO public.events VALUES (19, 'c4712117fcbec2488bc11af8b4a9bb28', 'badd7e2ff9ab03bea05a6bf0bca809ef', '2026-12-25T22:50:40.856Z', 'approval.requested', '{"approval_id":"ad79c3b18f48c5dff3246440df67761d","kind":"remote_mutation","hash":"ac86a4f9b3e96cb6cd99a841d6b0386203265250c291cc1601ec9819b106fde5"}', 'ba16e492cab11f398d298640ea33f70fef3697d34d660d7c874fccdf2041f7cd');
INSERT INTO public.events VALUES (20, 'c4712117fcbec2488bc11af8b4a9bb28', 'badd7e2ff9ab03bea05a6bf0bca809ef', '2026-12-25T22:50:40.859Z', 'approval.decided', '{"approval_id":"ad79c3b18f48c5dff3246440df67761d","status":"approved","by":"operator","hash":"ac86a4f9b3e96cb6cd99a841d6b0386203265250c291cc1601ec9819b106fde5"}', 'f222a7d1c643faf8edf8a3db4d9d096efc46566c7d9269ba74b3d7d82506b765');
INSERT INTO public.events VALUES (21, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T22:50:40.861Z', 'run.resumed', '{}', 'a389ba475b1c470c931d5257ba270bf8ad3cd083e704dec85ce6361fae6ae9d1');
INSERT INTO public.events VALUES (22, 'c4712117fcbec2488bc11af8b4a9bb28', 'badd7e2ff9ab03bea05a6bf0bca809ef', '2026-12-25T22:50:40.861Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '6963e46a195cdc5f66c93ae29d9b71a3bdbe054c5b97a312ae645f33e855deee');
INSERT INTO public.events VALUES (23, 'c4712117fcbec2488bc11af8b4a9bb28', 'badd7e2ff9ab03bea05a6bf0bca809ef', '2026-12-25T22:50:40.861Z', 'step.tool_started', '{"tool":"pay","attempt":1,"approval_id":"ad79c3b18f48c5dff3246440df67761d"}', '34cc19c1977e91d8eea0ff5a50fd7dfe7fe34e717ff1a8068e069aa5ad411dd6');
INSERT INTO public.events VALUES (24, 'c4712117fcbec2488bc11af8b4a9bb28', 'badd7e2ff9ab03bea05a6bf0bca809ef', '2026-12-25T22:50:40.863Z', 'step.tool_finished', '{"status":"done","observation":"result","output":"9aaf16af46fc03b4bf762a03a6e290481b6f74d989bd466880766663bb580bc6","attempt":1}', '7093c6e064bd0db7a084051b91923b0c025a65edd6ab70be0b459977b1e97232');
INSERT INTO public.events VALUES (25, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T22:50:40.864Z', 'model.reserved', '{"call_id":"22827c8aa17981f766251234e17d56a2","model":"fixed","input_tokens":1,"output_tokens":10,"cost_usd":0}', '221289915d0b24668efb499ea6e0a4ee4fe27672c6b397550be0d23bd9d3fb0c');
INSERT INTO public.events VALUES (26, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T22:50:40.865Z', 'model.settled', '{"call_id":"22827c8aa17981f766251234e17d56a2","input_tokens":7,"output_tokens":2,"cost_usd":0}', '29a08bb2fc24c4dbcde5e91bcdff59e809a7cf3cdb133c8c41dd484dbe2fb154');
INSERT INTO public.events VALUES (27, 'c4712117fcbec2488bc11af8b4a9bb28', '85d744becad201952b126149a93e1003', '2026-12-25T22:50:40.865Z', 'step.decided', '{"kind":"complete","index":1}', 'efce57d7e35be9df1b057a6ff8cdce19ab6b480398bdf0f6289fba8952b50ded');
INSERT INTO public.events VALUES (28, 'c4712117fcbec2488bc11af8b4a9bb28', '85d744becad201952b126149a93e1003', '2026-12-25T22:50:40.865Z', 'step.ended', '{"status":"done","observation":"result","output":"021ace3ccace6077668100be2b3aab3cdee433273f5387caaf14f08512f24e00"}', 'eca15583c475e6f4f43b86cc5073a409530952bec6fcbfb6e486af29c3148f39');
INSERT INTO public.events VALUES (29, 'c4712117fcbec2488bc11af8b4a9bb28', '', '2026-12-25T22:50:40.865Z', 'run.finished', '{"status":"COMPLETED","reason":"goal_completed"}', '00dc45394013df2a3afc00c855c4457bbb6076a3e0adbf21b7c8ed8d31adc43c');
INSERT INTO public.events VALUES (30, '6a75926d8edb947fc8c6103a66cc3281', '', '2026-12-25T22:50:40.868Z', 'run.started', '{"kind":"gate","owner":"default","goal":"pay (done)","key":"done","limits":{}}', '72e8e26d51a452ad66f1629472f26d0a435d53a02cf4b8a0b9be95d2b2d6ec2f');
INSERT INTO public.events VALUES (31, '6a75926d8edb947fc8c6103a66cc3281', 'aa5a1cf135a4d8dd97d3bdc3c8259ddd', '2026-12-25T22:50:40.868Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"bc10e8a5d687a453aee75ebc16e8b37d1ca475c15b86032d6d019aac48fe3879","secret":"9f7ad0abc3a7d15c0363b06699047248776dae43f23b0700666919f8d571cd35"},"index":0}', 'd35be38b0bedfa923c0397f042a6a84790f69f684d7183513c354083dd164b78');
INSERT INTO public.events VALUES (32, '6a75926d8edb947fc8c6103a66cc3281', 'aa5a1cf135a4d8dd97d3bdc3c8259ddd', '2026-12-25T22:50:40.868Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '7a4db4a963a4785f111f7020b5c2533888649a2685596846fd0f3c9334e89b1f');
INSERT INTO public.events VALUES (33, '6a75926d8edb947fc8c6103a66cc3281', 'aa5a1cf135a4d8dd97d3bdc3c8259ddd', '2026-12-25T22:50:40.868Z', 'approval.requested', '{"approval_id":"b88922b259a69aba3ef05678a45307b5","kind":"remote_mutation","hash":"b68274cf0c6b55589b3edefc6e069dba122aab80a5ab79b4b4ee3f50a282e495"}', 'bd152acb73093331fa2facc9b2179f35eb11b647ff7f5be1e2e1b91c6f40ad42');
INSERT INTO public.events VALUES (34, '6a75926d8edb947fc8c6103a66cc3281', 'aa5a1cf135a4d8dd97d3bdc3c8259ddd', '2026-12-25T22:50:40.872Z', 'approval.decided', '{"approval_id":"b88922b259a69aba3ef05678a45307b5","status":"approved","by":"operator","hash":"b68274cf0c6b55589b3edefc6e069dba122aab80a5ab79b4b4ee3f50a282e495"}', 'c2f6e2752c63658e338e39359ae7bec3b17fbd5a96392cad22ed37e0aca0ae87');
INSERT INTO public.events VALUES (35, '6a75926d8edb947fc8c6103a66cc3281', '', '2026-12-25T22:50:40.875Z', 'run.resumed', '{}', 'fb5ff72402f453fbd9f443beebb30934cebbff582614e17330a64261c30b89db');
INSERT INTO public.events VALUES (36, '6a75926d8edb947fc8c6103a66cc3281', 'aa5a1cf135a4d8dd97d3bdc3c8259ddd', '2026-12-25T22:50:40.875Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', 'f7ad32053dae269510afeeb258f1757b0abf778d5b054129c20eb1fb81678c64');
INSERT INTO public.events VALUES (37, '6a75926d8edb947fc8c6103a66cc3281', 'aa5a1cf135a4d8dd97d3bdc3c8259ddd', '2026-12-25T22:50:40.875Z', 'step.tool_started', '{"tool":"pay","attempt":1,"approval_id":"b88922b259a69aba3ef05678a45307b5"}', '130c2f02be0f325e6ff81639fc2f4e2112ef1ffbdddfd88c31153406335cccaa');
INSERT INTO public.events VALUES (38, '6a75926d8edb947fc8c6103a66cc3281', 'aa5a1cf135a4d8dd97d3bdc3c8259ddd', '2026-12-25T22:50:40.877Z', 'step.tool_finished', '{"status":"done","observation":"result","output":"a79ddf5c96d4181b7d01a4ffe155f2b51db0ec18da6dc176f39d1e512ac952c6","attempt":1}', '90cfa1d2b77b36d9994e17e0a2b822f6253141bc2ba34fcd51d62eb34556d6d1');
INSERT INTO public.events VALUES (39, '6a75926d8edb947fc8c6103a66cc3281', '', '2026-12-25T22:50:40.877Z', 'run.finished', '{"status":"COMPLETED","reason":"goal_completed"}', '704c0a70d30bd36c24a0d80f23068a2db5fa33dd3e66c594bd4934c9682527f3');
INSERT INTO public.events VALUES (40, 'a5b9481c462c32c25eee91ef46b7002f', '', '2026-12-25T22:50:40.879Z', 'run.started', '{"kind":"gate","owner":"default","goal":"pay (interrupted)","key":"interrupted","context":"line drops","limits":{}}', '6bc8e43de1035a836661d89bad0fc72a04fb0c157763c237b6f13aa6f43c386b');
INSERT INTO public.events VALUES (41, 'a5b9481c462c32c25eee91ef46b7002f', 'f6404ef81ede20dde67fc231659b3e59', '2026-12-25T22:50:40.879Z', 'step.decided', '{"kind":"tool_call","tool":"pay","args":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"args_bodies":{"large":"a216eee9432a67e0f9a7eac14ebe627becac23877924e00b44f68d8ba0e362e3","secret":"bf440cb0b3eb7cc306ae840021695b049725b7347e09292b9bb159919994b3ce"},"index":0}', 'ae5cd301105d47e6b29ba7a1f2e1dde9afd62db9bec25d6adae833d11847c334');
INSERT INTO public.events VALUES (42, 'a5b9481c462c32c25eee91ef46b7002f', 'f6404ef81ede20dde67fc231659b3e59', '2026-12-25T22:50:40.879Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '8f7457f3a29d6d2adc5f3b9df6b75f678c2ffd0fa3dcc57699cff7e982c2dd35');
INSERT INTO public.events VALUES (43, 'a5b9481c462c32c25eee91ef46b7002f', 'f6404ef81ede20dde67fc231659b3e59', '2026-12-25T22:50:40.879Z', 'approval.requested', '{"approval_id":"3d8bb45e258f01d557752074a5460ea1","kind":"remote_mutation","hash":"9bc75905fe6a27766f5547f6958170651a8c681f212a4a1fdcd2fba245ab1592"}', '7890a0ea6be348df84f8ec3124b757ad1da08ec8ad0cd5b67bca01e88a16edbb');
INSERT INTO public.events VALUES (44, 'a5b9481c462c32c25eee91ef46b7002f', 'f6404ef81ede20dde67fc231659b3e59', '2026-12-25T22:50:40.882Z', 'approval.decided', '{"approval_id":"3d8bb45e258f01d557752074a5460ea1","status":"approved","by":"operator","hash":"9bc75905fe6a27766f5547f6958170651a8c681f212a4a1fdcd2fba245ab1592"}', '705492d15aa7ab81afcf6d316d0e09db53299223e8a5d2502d84831eef0af62f');
INSERT INTO public.events VALUES (45, 'a5b9481c462c32c25eee91ef46b7002f', '', '2026-12-25T22:50:40.884Z', 'run.resumed', '{}', '2fb0d683cc3ed07ad012394531611744b5cd68d96f2b4f34abc554b460fe081f');
INSERT INTO public.events VALUES (46, 'a5b9481c462c32c25eee91ef46b7002f', 'f6404ef81ede20dde67fc231659b3e59', '2026-12-25T22:50:40.884Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', '17c50f0e1311ec8ed6a7546e042606a6a919d897bc9f81da807082c09fda92c5');
INSERT INTO public.events VALUES (47, 'a5b9481c462c32c25eee91ef46b7002f', 'f6404ef81ede20dde67fc231659b3e59', '2026-12-25T22:50:40.884Z', 'step.tool_started', '{"tool":"pay","attempt":1,"approval_id":"3d8bb45e258f01d557752074a5460ea1"}', '1d2eb578f4824de734064e166191ba707b80d196ae1c81ccc8024d0b4ce6266a');
INSERT INTO public.events VALUES (48, 'a5b9481c462c32c25eee91ef46b7002f', 'f6404ef81ede20dde67fc231659b3e59', '2026-12-25T22:50:40.886Z', 'step.interrupted', '{"attempt":1,"cause":"the outcome is unknown"}', 'fa60a8f8f5e8ac1545e4163661e2aac51506ced0bea07d064956041839d8663e');
INSERT INTO public.events VALUES (49, 'a5b9481c462c32c25eee91ef46b7002f', 'f6404ef81ede20dde67fc231659b3e59', '2026-12-25T22:50:40.886Z', 'step.policy', '{"outcome":"require_approval","reason":"default policy: remote changes need approval","effect":"remote_mutation","tool_hash":"dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12"}', 'ccc2525ead9e83a4dade5e37679a6c82162bcadf6d54ac5a8c489df45afceeaf');
INSERT INTO public.events VALUES (50, 'a5b9481c462c32c25eee91ef46b7002f', 'f6404ef81ede20dde67fc231659b3e59', '2026-12-25T22:50:40.886Z', 'approval.requested', '{"approval_id":"d40aa812fe4fd1d73df3428c70fd3e81","kind":"interrupted_side_effect","capability":{"after_attempt":1,"verdict":{"outcome":"require_approval","kind":"remote_mutation","capability":null}},"presentation":{"warning":"The first attempt may have taken effect, and may still be running. Approving runs the call again. To run nothing, record what happened with: agentrt resolve","interrupted_because":"the outcome is unknown"},"hash":"6183f1963e3912138d8e5eff9fa2c80f60496dbf007c5a5397b0ddaac86464ef"}', 'f12622f70a3c30063fcb4e455896b0774414bbb7e5224c5791f2b163d94e0d78');
INSERT INTO public.runs VALUES (1, '35d3ab18df5ed3718ba9d66824e17eb4', 3, 'driver', 'default', NULL, '35d3ab18df5ed3718ba9d66824e17eb4', 'WAITING_FOR_APPROVAL', NULL, 1, 1, 7, 2, 0, 9, '474ae402f0e15695ebe338505e97ed4f', NULL, NULL, 1798239070842, 1798239040830, NULL, NULL, NULL, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 'null', NULL, 'pending');
INSERT INTO public.runs VALUES (2, '3ffd9f6f40ceceac6559d9516bc5cf17', 4, 'driver', 'default', NULL, '3ffd9f6f40ceceac6559d9516bc5cf17', 'WAITING_FOR_APPROVAL', NULL, 1, 1, 7, 2, 0, 3, NULL, NULL, NULL, 1798239070849, 1798239040844, NULL, NULL, NULL, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 'null', NULL, 'approved');
INSERT INTO public.runs VALUES (3, 'c4712117fcbec2488bc11af8b4a9bb28', 8, 'driver', 'default', NULL, 'c4712117fcbec2488bc11af8b4a9bb28', 'COMPLETED', 'goal_completed', 2, 2, 14, 4, 0, 6, NULL, NULL, NULL, 1798239070867, 1798239040854, 1798239040865, NULL, NULL, '{"maxSteps":100,"maxFailures":5,"maxRepeats":3,"maxTokens":1000}', 'null', NULL, 'completed');
INSERT INTO public.runs VALUES (4, '6a75926d8edb947fc8c6103a66cc3281', 4, 'gate', 'default', NULL, '6a75926d8edb947fc8c6103a66cc3281', 'COMPLETED', 'goal_completed', 1, 0, 0, 0, 0, 2, NULL, NULL, NULL, 1798239070878, 1798239040868, 1798239040877, NULL, NULL, '{}', 'null', NULL, 'pay (done)');
INSERT INTO public.runs VALUES (5, 'a5b9481c462c32c25eee91ef46b7002f', 4, 'gate', 'default', NULL, 'a5b9481c462c32c25eee91ef46b7002f', 'WAITING_FOR_APPROVAL', NULL, 1, 0, 0, 0, 0, 3, 'd40aa812fe4fd1d73df3428c70fd3e81', NULL, NULL, 1798239070888, 1798239040879, NULL, NULL, NULL, '{}', '"line drops"', NULL, 'pay (interrupted)');
INSERT INTO public.steps VALUES ('35d3ab18df5ed3718ba9d66824e17eb4', 0, '320bedf9998a50bf4dd3b322c9f7fe84', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'awaiting_approval', 'require_approval', 0, NULL, '474ae402f0e15695ebe338505e97ed4f', NULL, NULL, NULL, NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"94e3a16c6faf84a271af2b0bad5b90c56ed44edb2f9c0d180ed15b4b081315af","secret":"5bf5e425cac12dd3a84d0e67baa34b154e5f8c3b05231c3445632f6b317b53f6"}');
INSERT INTO public.steps VALUES ('3ffd9f6f40ceceac6559d9516bc5cf17', 0, '5bcd7ddfd89174e4681c71d6ea7eefcf', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'awaiting_approval', 'require_approval', 0, NULL, '44366ea7326988d9d959d2cca762238e', NULL, NULL, NULL, NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"2cd23b4bc4466a2e6dfa996328ef3842a9d1ecc7198528c73fdbb092618247c8","secret":"0207ff0077b2dcf5b2ca3de66f80e30c17a7aa25ad6e78a4d92ef1dce7a29481"}');
INSERT INTO public.steps VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 0, 'badd7e2ff9ab03bea05a6bf0bca809ef', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'done', 'require_approval', 1, NULL, 'ad79c3b18f48c5dff3246440df67761d', 'result', '9aaf16af46fc03b4bf762a03a6e290481b6f74d989bd466880766663bb580bc6', '{"receipt":"r1"}', NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"cc76cc0c575c8df99749b4081eca9fe22ef96a381cbfb1c92c386fd58a31e5b6","secret":"f797cb79d3cb4fc7dd82bab5b9073dc54e47cf47b54fcc3fa8d1ca9695a32bf7"}');
INSERT INTO public.steps VALUES ('c4712117fcbec2488bc11af8b4a9bb28', 1, '85d744becad201952b126149a93e1003', 'complete', '', NULL, NULL, 'done', NULL, 0, NULL, NULL, 'result', '021ace3ccace6077668100be2b3aab3cdee433273f5387caaf14f08512f24e00', '{"receipt":"r1"}', NULL, '{"value":{}}');
INSERT INTO public.steps VALUES ('6a75926d8edb947fc8c6103a66cc3281', 0, 'aa5a1cf135a4d8dd97d3bdc3c8259ddd', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'done', 'require_approval', 1, NULL, 'b88922b259a69aba3ef05678a45307b5', 'result', 'a79ddf5c96d4181b7d01a4ffe155f2b51db0ec18da6dc176f39d1e512ac952c6', '{"receipt":"r1"}', NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"bc10e8a5d687a453aee75ebc16e8b37d1ca475c15b86032d6d019aac48fe3879","secret":"9f7ad0abc3a7d15c0363b06699047248776dae43f23b0700666919f8d571cd35"}');
INSERT INTO public.steps VALUES ('a5b9481c462c32c25eee91ef46b7002f', 0, 'f6404ef81ede20dde67fc231659b3e59', 'tool_call', 'pay', 'dbe0000bcdb9ca59c07a264b334d4f529242f7e0aa92f1c02242491cb0a9eb12', 'remote_mutation', 'awaiting_approval', 'require_approval', 1, 'the outcome is unknown', 'd40aa812fe4fd1d73df3428c70fd3e81', NULL, NULL, NULL, NULL, '{"value":{"cents":500,"card":"[sensitive]","memo":"[1502 bytes, stored separately]"},"large":"a216eee9432a67e0f9a7eac14ebe627becac23877924e00b44f68d8ba0e362e3","secret":"bf440cb0b3eb7cc306ae840021695b049725b7347e09292b9bb159919994b3ce"}');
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
