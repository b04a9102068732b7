name: status-page
description: Reads and updates the public status page.
tools:
  - name: read_status
  - name: post_update
side_effects: An update is seen at once by every customer.
