# What clients of agentrt-gate may do. Review it as you do code.
version: 1

# These two are examples. An effect is read_only, local_mutation, remote_mutation or destructive.
tools:
  lookup:
    effect: read_only
  refund:
    effect: remote_mutation
    input:
      type: object
      properties: {order: {type: string}, usd: {type: number, minimum: 0}}
      required: [order, usd]

# With no rule, a read runs and a change waits for a person.
deny:
  - {tool: refund, when: {usd: {min: 5000}}}
auto:
  - {tool: refund, when: {usd: {max: 50}}}
caps:
  - {tool: refund, sum: usd, max: 10000, per: 24h}
review:
  - {tool: refund, when: {usd: {above: 500}}, quorum: {count: 2, role: lead}, grantable: false}
approvers: approvers.yaml
limits: {maxPending: 20}
clients:
  bot:
    token_sha256: 2ced7a68b74017349e052dfbb0dfcd320b5f04b25a9cd2a7a1b4edcc8f80a42c
  paused:
    token_sha256: 02352f66040a8a89b4c3ff48ac0a347b1f72f527d12af9f2f797d33fabd378d1
    tools: [refund]
