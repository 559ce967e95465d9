"""From a checked query to the steps that answer it."""
