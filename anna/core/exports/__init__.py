"""The interface between training algorithms and export formats."""
