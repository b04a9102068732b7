version: 1
salt: 924e8d9eba8fac7cf57cade1ede14207
servers:
  bank:
    command: node
    args:
      - server.mjs
      - .
      - stdio
    tools:
      transfer:
        effect: remote_mutation
        pin: sha256:aa9bc33475f71b6759df3d03bbfe4a16f538c9c991a04f775b861aa498d3b038
    resources:
      - bank://accounts/*
    prompts:
      - summary
    deny:
      - tool: transfer
        when:
          usd:
            above: 5000
    review:
      - tool: transfer
        when:
          usd:
            min: 501
        quorum: 2
    auto:
      - tool: transfer
        when:
          usd:
            max: 49
    caps:
      - tool: transfer
        max: 10
        per: 1h
approvers: agents/approvers.yaml
