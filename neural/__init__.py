"""Neural encoders and the one training loop."""
