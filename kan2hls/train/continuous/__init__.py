"""The fixed form for continuous outputs: the smallest circuit within a tolerance of a Network."""

from kan2hls.train.continuous.fitting import fixed_form

__all__ = ["fixed_form"]
