"""The steps between an AnnData object and a stored network."""
