"""Graph DDL: graph types, and how tables map onto graphs."""
