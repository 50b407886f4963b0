"""Plans dataflows from semantic descriptions of components. It knows nothing of specs."""
