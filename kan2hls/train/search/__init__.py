"""The search for the smallest accurate classifier circuit."""

from kan2hls.train.search.driver import SearchOptions, search

__all__ = ["SearchOptions", "search"]
