"""Reading delimited text, for the formats that are tables."""
