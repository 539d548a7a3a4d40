"""Saved models, and labelling new pairs with them."""
