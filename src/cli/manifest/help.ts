export const HELP = `agentrt manifest turns what agents may do into one hashed file, and fails a change that widens it.

usage: agentrt manifest <command> [options]

  generate [source] [--format json|yaml] [--out FILE]   print or write the manifest
  inspect FILE [--format json|yaml] [--out FILE]        check a manifest file and print it
  verify --baseline FILE [source | --current FILE]      report all that is wider than the baseline
         [--json | --sarif]
  explain <agent> <tool> '<args as JSON>'               the verdict on one call, and its rule; nothing runs
                                                        (with --proxy or --gate, name a server or a client)
         [--agents DIR] [--json]

source
  --agents DIR          a folder of agents; the default is AGENTS_DIR, or else ./agents
  --model MODEL         with --agents: stands for each agent's own model, as in ask --model
  --entrypoint MODULE   a JavaScript module that exports agents or permissionManifest(); it is run
  --proxy FILE          a config of agentrt-proxy; no server is started
  --gate FILE           a config of agentrt-gate

--baseline defaults to permissions.baseline.json in the agents folder. While that file exists, an agent that is wider
than it does not start. To accept a change: agentrt manifest generate --out agents/permissions.baseline.json

A FILE of - is stdin, or for --out stdout.

exit codes: 0 done, 1 widened, 2 usage, 3 cannot load`;
