format: agentrt.permission-manifest
agentrtManifestVersion: 1
manifestSha256: 3782ef433e40911743b74e8157d5569e4a36e079f73a72f439ba18f31a5ebf26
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
        definitionSha256: b22221d504677683b9e06890b58663a598c668da9ca99724277c200f34cffe92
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
