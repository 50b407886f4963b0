"""What governed, sensitive, owner, peer group and service account mean. docs/definitions.md states the same.

Every command, page and spec gets its answer from here.
"""
