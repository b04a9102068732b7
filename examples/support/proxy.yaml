# As agentrt-proxy init wrote it, with its effects reviewed. agentrt-proxy pin brings it up to date.
version: 1
servers:
  tickets:
    command: node
    args: [tools/tickets-server.mjs]
    protocol: 2025-11-25
    tools:
      get_ticket:
        effect: read_only
        pin: sha256:a38613ff6f00731a499f0f723498f89157139da76e2c3ca49a4736adeada7200
      close_ticket:
        effect: remote_mutation
        pin: sha256:9e51e012b56be670275fe0f865f0d4a246567fb990ac1b7ae9e5da330f678a2d
