-- What `ask` of release 0.1 stored for a run that read a file, got a broken reply, and waits to write a note.
PRAGMA user_version = 1;
PRAGMA application_id = 1634169460;
BEGIN TRANSACTION;
CREATE TABLE approvals (
  seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, run_id TEXT NOT NULL, step_index BIGINT NOT NULL,
  status TEXT NOT NULL, hash TEXT NOT NULL, tool_hash TEXT, kind TEXT NOT NULL, requested_at BIGINT NOT NULL,
  expires_at BIGINT, decided_at BIGINT, decided_by TEXT, spent_at BIGINT, note TEXT, reason TEXT,
  capability_json TEXT NOT NULL, presentation_json TEXT NOT NULL
);
INSERT INTO "approvals" VALUES(1,'1bb85b2b3de747cb340f0fc867c21af5','f0880eb3c666e83447e360ced06672e9',2,'pending','7928d3e5bce44ca56fbdb0c6a4ed55b2a283b2b4eb9e0dff3590236bfe148835','b6f5a6f94d85ba8e604a93ec66b9bce9f6562130474e370c4f0ffdc430633a0d','file_change',1798303566752,NULL,NULL,NULL,NULL,NULL,'permissions.write "out/**" permits it, and no auto rule covers it','{"value":{"files":[{"path":"out/note.md","sha256":null}]}}','{"value":{"summary":"create out/note.md","diff":"--- /dev/null\n+++ b/out/note.md\n@@ -0,0 +1,1 @@\n+A day.\n"}}');
CREATE TABLE bodies (
  run_id TEXT NOT NULL, step_index BIGINT NOT NULL, digest TEXT NOT NULL, salt TEXT NOT NULL, content TEXT NOT NULL
);
INSERT INTO "bodies" VALUES('f0880eb3c666e83447e360ced06672e9',0,'c7f66eb8ad06d1c09e1c1b40ab7ffcb0fe132e32b129614bab5d0f6cc50f0267','1a361d136d2cedf80d66f18a8f1366eb','{"path":"README.md","start_line":1,"end_line":1,"total_lines":1,"text":"Cooling takes a day.\n"}');
INSERT INTO "bodies" VALUES('f0880eb3c666e83447e360ced06672e9',1,'910b8a3a78da94a775b3fa4c7805bc6f113b53643f8f3019705486053f40080c','f62229676b595fcb1a926371340031e8','"it is not valid JSON with either \"tool\" or \"answer\". The reply was: {\"tool\": \n"');
CREATE TABLE budgets (
  root_run_id TEXT PRIMARY KEY, version BIGINT NOT NULL, limits_json TEXT NOT NULL, model_calls BIGINT NOT NULL,
  input_tokens BIGINT NOT NULL, output_tokens BIGINT NOT NULL, cost_usd DOUBLE PRECISION NOT NULL
) WITHOUT ROWID;
CREATE TABLE events (
  seq INTEGER PRIMARY KEY, run_id TEXT NOT NULL, step_id TEXT NOT NULL, at TEXT NOT NULL, type TEXT NOT NULL,
  payload_json TEXT NOT NULL, hash TEXT NOT NULL
);
INSERT INTO "events" VALUES(1,'f0880eb3c666e83447e360ced06672e9','','2026-12-26T16:46:06.205Z','run.started','{"kind":"driver","owner":"agent/a","goal":"Note how long cooling takes.","key":"ask-20261226-164605-988e3nd9kzw","context":{"agent":"a","from":"human","question":"Note how long cooling takes."},"limits":{"maxSteps":100,"maxFailures":5,"maxRepeats":3},"manifest_sha256":"319652985ee332a17925f333790c748db9a48615f60328cac7d8364ce13d1b93"}','498fce4d4e3294538eaa7eb3775c7f038aae304571dfe4db22535b067538ce04');
INSERT INTO "events" VALUES(2,'f0880eb3c666e83447e360ced06672e9','','2026-12-26T16:46:06.212Z','model.reserved','{"call_id":"ce1266ce27202883ef80dd00915148bc","model":"cmd:sh model.sh","input_tokens":440,"output_tokens":4096,"cost_usd":0}','5eb6ae86ca2db8937511087321ec488a57e20e4795be5f4efb57f6da5d1905ff');
INSERT INTO "events" VALUES(3,'f0880eb3c666e83447e360ced06672e9','','2026-12-26T16:46:06.605Z','model.settled','{"call_id":"ce1266ce27202883ef80dd00915148bc","input_tokens":440,"output_tokens":14,"cost_usd":0}','90b51602c0656019745e69179f887d991487dff609af71c04e609302f14df2fa');
INSERT INTO "events" VALUES(4,'f0880eb3c666e83447e360ced06672e9','f44bdb404220a4a34a9dbb3bdeb986df','2026-12-26T16:46:06.605Z','step.decided','{"kind":"tool_call","tool":"read_file","args":{"path":"README.md"},"index":0}','513b1c4e05b334ccb1db81d910b82f2fe82a7a35c3ab2c9ad4d667057faa1bc6');
INSERT INTO "events" VALUES(5,'f0880eb3c666e83447e360ced06672e9','f44bdb404220a4a34a9dbb3bdeb986df','2026-12-26T16:46:06.605Z','step.policy','{"outcome":"allow","reason":"permissions.read \"*.md\"","effect":"read_only","tool_hash":"d78df7e2b3f55e781869cd202f7f9e496e3fffd35a192c4824155d77b8354709"}','870ed8048af48f4df882d35b4498a0023d66abd59d41afb5bf9bf37b2404f36f');
INSERT INTO "events" VALUES(6,'f0880eb3c666e83447e360ced06672e9','f44bdb404220a4a34a9dbb3bdeb986df','2026-12-26T16:46:06.605Z','step.tool_started','{"tool":"read_file","attempt":1}','eb939149c4cca42de89216c75b0a6859934ef20ad67b9396c505954575e63a49');
INSERT INTO "events" VALUES(7,'f0880eb3c666e83447e360ced06672e9','f44bdb404220a4a34a9dbb3bdeb986df','2026-12-26T16:46:06.621Z','step.tool_finished','{"status":"done","observation":"result","output":"c7f66eb8ad06d1c09e1c1b40ab7ffcb0fe132e32b129614bab5d0f6cc50f0267","attempt":1}','19c2ba9bb1bf2203f18325ddb174d779b42d3563ae3d9632ae981eeb0ac4a95f');
INSERT INTO "events" VALUES(8,'f0880eb3c666e83447e360ced06672e9','','2026-12-26T16:46:06.648Z','model.reserved','{"call_id":"164f310ddf83baea4675d7f209aad267","model":"cmd:sh model.sh","input_tokens":517,"output_tokens":4096,"cost_usd":0}','baddb96d5efef15b1ce1ea7aeb5e9ebeb23c8ba78e23689634fc163f22ce6281');
INSERT INTO "events" VALUES(9,'f0880eb3c666e83447e360ced06672e9','','2026-12-26T16:46:06.675Z','model.settled','{"call_id":"164f310ddf83baea4675d7f209aad267","input_tokens":517,"output_tokens":3,"cost_usd":0}','8efb9f9a29d025f057d8acbb5e6acd4a0460f45e7cb078baaa5a68c55c103bca');
INSERT INTO "events" VALUES(10,'f0880eb3c666e83447e360ced06672e9','15150a1c4ac2886867a149ed02079be6','2026-12-26T16:46:06.675Z','step.decided','{"kind":"retry","index":1}','ea00086456e19243fd829483a42b66c7386e4c4252bd5ef89e6b32dfcd7c1949');
INSERT INTO "events" VALUES(11,'f0880eb3c666e83447e360ced06672e9','15150a1c4ac2886867a149ed02079be6','2026-12-26T16:46:06.675Z','step.ended','{"status":"failed","observation":"invalid_reply","output":"910b8a3a78da94a775b3fa4c7805bc6f113b53643f8f3019705486053f40080c"}','933d4afb0307a3397abf7938a88e1076dbf2d86ae601d1a17b221da4b5d305f9');
INSERT INTO "events" VALUES(12,'f0880eb3c666e83447e360ced06672e9','','2026-12-26T16:46:06.679Z','model.reserved','{"call_id":"b77020df12a38f66ee3b4d72df87b1be","model":"cmd:sh model.sh","input_tokens":573,"output_tokens":4096,"cost_usd":0}','64cb5de0bd04726a1194bf63b5bbe8069e939ef71f92531f86fd30e759195dd6');
INSERT INTO "events" VALUES(13,'f0880eb3c666e83447e360ced06672e9','','2026-12-26T16:46:06.752Z','model.settled','{"call_id":"b77020df12a38f66ee3b4d72df87b1be","input_tokens":573,"output_tokens":20,"cost_usd":0}','dee9f49b77008a656b85c53ea648b0991ffc2343f2e72dca05ad8ba6feb19780');
INSERT INTO "events" VALUES(14,'f0880eb3c666e83447e360ced06672e9','bf3bf6c2fe4e0a739323e93f5be78d01','2026-12-26T16:46:06.752Z','step.decided','{"kind":"tool_call","tool":"write_file","args":{"path":"out/note.md","content":"A day.\n"},"index":2}','2e3c74962ccc164ab2fc9495cf25c5c8e03ad03eeebb0d7c069206b935d48cbb');
INSERT INTO "events" VALUES(15,'f0880eb3c666e83447e360ced06672e9','bf3bf6c2fe4e0a739323e93f5be78d01','2026-12-26T16:46:06.752Z','step.policy','{"outcome":"require_approval","reason":"permissions.write \"out/**\" permits it, and no auto rule covers it","effect":"local_mutation","tool_hash":"b6f5a6f94d85ba8e604a93ec66b9bce9f6562130474e370c4f0ffdc430633a0d"}','24dba71bf918877b1a85f4824ada8c383b6d93172fb4443bcd14db7a1f967d9a');
INSERT INTO "events" VALUES(16,'f0880eb3c666e83447e360ced06672e9','bf3bf6c2fe4e0a739323e93f5be78d01','2026-12-26T16:46:06.752Z','approval.requested','{"approval_id":"1bb85b2b3de747cb340f0fc867c21af5","kind":"file_change","capability":{"files":[{"path":"out/note.md","sha256":null}]},"presentation":{"summary":"create out/note.md","diff":"--- /dev/null\n+++ b/out/note.md\n@@ -0,0 +1,1 @@\n+A day.\n"},"hash":"7928d3e5bce44ca56fbdb0c6a4ed55b2a283b2b4eb9e0dff3590236bfe148835"}','4c8f3d3c4d59b95c9c37689ea63e3df84b64a898b275c7fd3b303306865bc8fb');
CREATE TABLE memories (agent TEXT PRIMARY KEY, version BIGINT NOT NULL, summary TEXT NOT NULL, archived BIGINT NOT NULL);
CREATE TABLE memory_entries (
  agent TEXT NOT NULL, seq BIGINT NOT NULL, message_id TEXT, entry TEXT NOT NULL,
  PRIMARY KEY (agent, seq), UNIQUE (agent, message_id)
);
CREATE TABLE runs (
  seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, version BIGINT NOT NULL, kind TEXT NOT NULL, owner TEXT NOT NULL,
  parent_run_id TEXT, root_run_id TEXT NOT NULL, status TEXT NOT NULL, reason TEXT, steps BIGINT NOT NULL,
  model_calls BIGINT NOT NULL, input_tokens BIGINT NOT NULL, output_tokens BIGINT NOT NULL,
  cost_usd DOUBLE PRECISION NOT NULL, active_ms BIGINT NOT NULL, pending_approval_id TEXT, waiting_on_run_id TEXT,
  lease_holder TEXT, lease_expires_at BIGINT, created_at BIGINT NOT NULL, finished_at BIGINT, manifest_sha256 TEXT,
  input TEXT, limits_json TEXT NOT NULL, context_json TEXT NOT NULL, detail TEXT, goal TEXT NOT NULL
);
INSERT INTO "runs" VALUES(1,'f0880eb3c666e83447e360ced06672e9',8,'driver','agent/a',NULL,'f0880eb3c666e83447e360ced06672e9','WAITING_FOR_APPROVAL',NULL,3,3,1530,37,0.0,548,'1bb85b2b3de747cb340f0fc867c21af5',NULL,NULL,1798303596753,1798303566205,NULL,'319652985ee332a17925f333790c748db9a48615f60328cac7d8364ce13d1b93',NULL,'{"maxSteps":100,"maxFailures":5,"maxRepeats":3}','{"agent":"a","from":"human","question":"Note how long cooling takes."}',NULL,'Note how long cooling takes.');
CREATE TABLE steps (
  run_id TEXT NOT NULL, idx BIGINT NOT NULL, id TEXT NOT NULL, decision TEXT NOT NULL, tool TEXT NOT NULL,
  tool_hash TEXT, effect TEXT, status TEXT NOT NULL, policy TEXT, attempts BIGINT NOT NULL, doubt TEXT,
  approval_id TEXT, observation TEXT, output TEXT, summary TEXT, reason TEXT, args_json TEXT NOT NULL,
  PRIMARY KEY (run_id, idx)
) WITHOUT ROWID;
INSERT INTO "steps" VALUES('f0880eb3c666e83447e360ced06672e9',0,'f44bdb404220a4a34a9dbb3bdeb986df','tool_call','read_file','d78df7e2b3f55e781869cd202f7f9e496e3fffd35a192c4824155d77b8354709','read_only','done','allow',1,NULL,NULL,'result','c7f66eb8ad06d1c09e1c1b40ab7ffcb0fe132e32b129614bab5d0f6cc50f0267','{"path":"README.md","start_line":1,"end_line":1,"total_lines":1,"text":"Cooling takes a day.\n"}',NULL,'{"value":{"path":"README.md"}}');
INSERT INTO "steps" VALUES('f0880eb3c666e83447e360ced06672e9',1,'15150a1c4ac2886867a149ed02079be6','retry','',NULL,NULL,'failed',NULL,0,NULL,NULL,'invalid_reply','910b8a3a78da94a775b3fa4c7805bc6f113b53643f8f3019705486053f40080c','it is not valid JSON with either "tool" or "answer". The reply was: {"tool": 
',NULL,'{"value":{}}');
INSERT INTO "steps" VALUES('f0880eb3c666e83447e360ced06672e9',2,'bf3bf6c2fe4e0a739323e93f5be78d01','tool_call','write_file','b6f5a6f94d85ba8e604a93ec66b9bce9f6562130474e370c4f0ffdc430633a0d','local_mutation','awaiting_approval','require_approval',0,NULL,'1bb85b2b3de747cb340f0fc867c21af5',NULL,NULL,NULL,NULL,'{"value":{"path":"out/note.md","content":"A day.\n"}}');
CREATE INDEX events_by_run ON events (run_id, seq);
CREATE INDEX runs_by_parent ON runs (parent_run_id) WHERE parent_run_id IS NOT NULL;
CREATE INDEX runs_waiting ON runs (owner) WHERE status = 'WAITING_FOR_APPROVAL';
CREATE INDEX approvals_by_run ON approvals (run_id, seq);
CREATE INDEX approvals_pending ON approvals (seq) WHERE status = 'pending';
CREATE INDEX bodies_by_step ON bodies (run_id, step_index);
COMMIT;
