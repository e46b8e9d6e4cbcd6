"""`anna report`: writes runs up as one web page."""
