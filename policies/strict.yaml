# yaml-language-server: $schema=schema.json
# For tenants who don't trust each other. Warnings are denied too, so a policy that allows DNS must be applied
# before one that denies all egress, and a shared public name needs a record grant.
version: 1
mode: strict

# Also withdraws names that were on another namespace's pod before dnsguard came.
quarantine:
  enabled: true
