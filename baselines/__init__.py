"""Feature-based models."""
