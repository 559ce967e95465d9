"""Arrays and tables on disk: atomic, versioned, checksummed, and free of pickle."""
