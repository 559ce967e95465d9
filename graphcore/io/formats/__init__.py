"""One format a module. Each lists its own in `FORMATS`, where `registry` finds them."""
