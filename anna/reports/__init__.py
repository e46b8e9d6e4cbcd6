"""`report`: runs, written up as one web page."""
