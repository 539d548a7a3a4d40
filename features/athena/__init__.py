"""The Athena system's feature families, one module each; `union` puts them together."""
