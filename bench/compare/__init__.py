"""Times the server beside its Python peers, on the same data and the same cores."""
