"""The contract between learners and export formats."""
