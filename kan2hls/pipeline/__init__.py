"""The library behind the commands. `kan2hls` itself offers its functions."""
