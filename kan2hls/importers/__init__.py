"""Models trained elsewhere: pykan 0.2, efficient-kan, and torch Sequential MLPs."""

from kan2hls.importers.adoption import adopt
from kan2hls.importers.imported import Imported, ImportOptions
from kan2hls.importers.loading import load

__all__ = ["ImportOptions", "Imported", "adopt", "load"]
