# Who may approve. Whoever can change this file decides that, so review it as you do code.
version: 1
approvers:
  ann:
    roles: [lead]
    ssh:
      - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIMcSw1rKAFVkWbmSqnckwQJJ78Nj/4XUrIOhm/nd7rdu ann
  bob:
    roles: [lead, finance]
    ssh:
      - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOzBtYcn8/ErMZSIGp7LneCyjOeyByMNjpMP4bznXiVs
    slack: U024BE7LH
  cy:
    roles: [lead]
    passkeys:
      - id: vuvYUjkvmke1hG8tr7E6eHTPFpHZT73FOThC32mtDf0
        public_key: MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEOKRGQ+z36dT1nZUizHQcQBRUe7MFpRqIzh6tEcsgD6zG5N6o4G2d1xnlMxOnmUWsCL4TikzUHo6YQ92QEcxl+w==
        origin: http://localhost:7788
slack:
  ssh:
    - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIHLfGuwd48C4KHceZfM5LfIy4jQ4Mo0gcM0Pt6p91y7X
