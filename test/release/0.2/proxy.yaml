# Review each effect before you serve this: they are proposed from the servers' own hints.
# A read_only tool runs unasked. Any other waits for approval, unless a rule of its server covers the call:
#   auto:
#     - { tool: write_file, when: { path: "/home/me/notes/**" } }
# To keep a tool from the model, give it "access: hidden" or "access: denied".
# The salt keeps "sensitive" arguments from being guessed from the log. To share this file, make it "${A_VARIABLE}".

version: 1
salt: a991f4e3ca8d9c656ab06dcb1d975530
servers:
  files:
    command: node
    args:
      - server.js
      - catalog
    protocol: 2025-11-25
    tools:
      # Read the complete contents of a file as text. DEPRECATED: Use read_text_file instead.
      read_file:
        effect: read_only
        pin: sha256:762744c16831e2becafdbaf9a15da2660e5670dfa1984a368403145b6e9ac3a9
      # Read the complete contents of a file from the file system as text. Handles various text encodings a…
      read_text_file:
        effect: read_only
        pin: sha256:658bc8c7fed2aefe6102d5e87589689b4a286b83340ac1a3a456b37e6cf4f77a
      # Read a file and return it as a base64-encoded content block with its MIME type. Image and audio fil…
      read_media_file:
        effect: read_only
        pin: sha256:efe5a84687d7780182276a3ae46d325c1c269116ad490fa9149e39bbe50c6777
      # Read the contents of multiple files simultaneously. This is more efficient than reading files one b…
      read_multiple_files:
        effect: read_only
        pin: sha256:484710b0d97999f0c16d950c850c285a187ac4fbd4fdef5b0f13d0f3b483e164
      # Create a new file or completely overwrite an existing file with new content. Use with caution as it…
      write_file:
        effect: destructive
        pin: sha256:0074a16be22f98393479625ae28b74688c56985d581aa37e1ff61f7fbd37d11d
      # Make line-based edits to a text file. Each edit replaces exact line sequences with new content. Ret…
      edit_file:
        effect: destructive
        pin: sha256:afd5a5de1972206d0e9762ff8ad7797ee8dd3e1b83f0428426c98d2d2520308e
      # Create a new directory or ensure a directory exists. Can create multiple nested directories in one …
      create_directory:
        effect: local_mutation
        pin: sha256:720d1604002b3c1a768bc811e8354aac162e946a53a998afc20a6d2e91e583d4
      # Get a detailed listing of all files and directories in a specified path. Results clearly distinguis…
      list_directory:
        effect: read_only
        pin: sha256:0d2a2b301c6ec3cbea78b3546aede23781a81bd82000b34f4cbfb3d94bfc8db7
      # Get a detailed listing of all files and directories in a specified path, including sizes. Results c…
      list_directory_with_sizes:
        effect: read_only
        pin: sha256:8642b99b56eb227fd3ac37d3c43fc984be9b872d85e91874d0600fddbb53c4c3
      # Get a recursive tree view of files and directories as a JSON structure. Each entry includes 'name',…
      directory_tree:
        effect: read_only
        pin: sha256:7645bc3877aa38908a5fc772d29ae7a3d3f05587a2e8826979c739cf40c57363
      # Move or rename files and directories. Can move files between directories and rename them in a singl…
      move_file:
        effect: destructive
        pin: sha256:46d4d5c7da0e8553c69eb9b970927adc0b54bfdcc9876a01983cd9ab3f8d9430
      # Recursively search for files and directories matching a pattern. The patterns should be glob-style …
      search_files:
        effect: read_only
        pin: sha256:6c46ed09491987b06c8c1511d8f6d42031eabaf852eb4d6e80185e317142120b
      # Retrieve detailed metadata about a file or directory. Returns comprehensive information including s…
      get_file_info:
        effect: read_only
        pin: sha256:7f44dc48bac24a1e6b18b92d58d1669c80102fae3843e73579217972b67c80f6
      # Returns the list of directories that this server is allowed to access. Subdirectories within these …
      list_allowed_directories:
        effect: read_only
        pin: sha256:2b43c9bb5cde269e30b4e22b1dc38386f4fecf44dfa8a773a7fce9e38e2c0aa2
