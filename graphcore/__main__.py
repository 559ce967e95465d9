"""Lets ``python -m graphcore`` run the command."""

from graphcore.cli.main import main

if __name__ == "__main__":
    main()
