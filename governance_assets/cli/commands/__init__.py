"""The commands, by topic. None imports another: what they share is in the package above."""
