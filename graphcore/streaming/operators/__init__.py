"""Methods of `Stream` that hold rows or state from batch to batch."""
