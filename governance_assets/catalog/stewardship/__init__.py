"""The edits that stewards make, and taking them back."""
