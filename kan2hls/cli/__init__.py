"""The command line. Each command is a few lines over the library, which it imports late."""

from kan2hls.cli.commands import main

__all__ = ["main"]
