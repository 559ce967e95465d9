"""The operators of `Graph`, each a function that takes the graph first and is bound as a method."""
