"""What an auditor and an engineer ask: who read it, who should not have, and what would break."""
