format: agentrt.permission-manifest
agentrtManifestVersion: 1
manifestSha256: 2e6cd09ca9a9a7e4db7eea918a47cea3f22d9479ed92895ad01c3488092173a4
agents:
  - name: clerk
    model: builtin
    limits:
      maxSteps: 100
      maxFailures: 5
      maxRepeats: 3
    delegation: []
    tools:
      - name: list_files
        description: List the files that you may read, without those that git ignores.
        effect: read_only
        risk: low
        idempotent: false
        definitionSha256: 236f85f513cfae0a66d5239af94fc116a6ec7b518d10d73af9eeff44cd9fa775
        enforced: true
        declaresCapability: true
        policy:
          risk: low
          filesystem:
            read:
              mode: globs
              globs:
                - handbook.md
            write:
              mode: none
              globs: []
          network:
            mode: denyAll
            hosts: []
          environment:
            mode: denyAll
            variables: []
          exec:
            mode: deny
            prefixes: []
        approval:
          mode: none
          auto: []
      - name: read_file
        description: Read a text file, or some of its lines. If the text is cut, `more` says how to get the rest.
        effect: read_only
        risk: low
        idempotent: false
        definitionSha256: d78df7e2b3f55e781869cd202f7f9e496e3fffd35a192c4824155d77b8354709
        enforced: true
        declaresCapability: true
        policy:
          risk: low
          filesystem:
            read:
              mode: globs
              globs:
                - handbook.md
            write:
              mode: none
              globs: []
          network:
            mode: denyAll
            hosts: []
          environment:
            mode: denyAll
            variables: []
          exec:
            mode: deny
            prefixes: []
        approval:
          mode: none
          auto: []
      - name: search
        description: Find the passages that best match a question, some words, an identifier or an exact phrase. Not a regular expression.
        effect: read_only
        risk: low
        idempotent: false
        definitionSha256: 86f30727ee2d9d39328557f666747763eb16b77b69a8bc951f91907cc44146f5
        enforced: true
        declaresCapability: true
        policy:
          risk: low
          filesystem:
            read:
              mode: globs
              globs:
                - handbook.md
            write:
              mode: none
              globs: []
          network:
            mode: denyAll
            hosts: []
          environment:
            mode: denyAll
            variables: []
          exec:
            mode: deny
            prefixes: []
        approval:
          mode: none
          auto: []
