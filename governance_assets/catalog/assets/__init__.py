"""What is known of an asset, now and in the past."""
