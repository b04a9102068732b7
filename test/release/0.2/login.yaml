version: 1
servers:
  bank:
    url: http://127.0.0.1:42587/mcp
    oauth:
      scopes:
        - pay
