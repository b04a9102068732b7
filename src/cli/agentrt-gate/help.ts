export const DEFAULT_CONFIG = 'gate.yaml';
export const DEFAULT_PORT = '7791';

export const HELP = `agentrt-gate: the gate as an HTTP service, for agents in any language

Usage:
  agentrt-gate init [--config FILE]
      Writes a config to start from. FILE is ${DEFAULT_CONFIG} by default, here and below.

  agentrt-gate client add NAME [--config FILE] [--tool TOOL]... [--another]
      Prints a new token, once, and keeps its hash in the config. With --tool, the
      client has only those tools. --another gives a known client a second token.
  agentrt-gate client remove NAME [--config FILE]

  agentrt-gate [--config FILE] [--listen [HOST:]PORT] [--db PATH|URL]
      Serves on 127.0.0.1:${DEFAULT_PORT}. The database is AGENTRT_DB, or else .agentrt/runs.db
      beside the config. AGENTRT_METRICS_TOKEN opens /metrics. SIGTERM drains it.

Exit codes: 0 done, 1 error, 2 usage.`;
