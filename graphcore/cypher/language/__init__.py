"""The text of a query and its syntax tree."""
