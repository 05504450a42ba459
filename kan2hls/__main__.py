"""`python -m kan2hls`."""

from kan2hls.cli import main

if __name__ == "__main__":
    main(prog_name="kan2hls")
