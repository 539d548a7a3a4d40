"""What a worker does: search a model's parameters, or fit it with one seed."""
