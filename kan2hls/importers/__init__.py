"""Models trained elsewhere: pykan, efficient-kan and torch MLPs."""
