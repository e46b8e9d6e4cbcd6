"""`anna report`, which summarises training runs on one web page."""
