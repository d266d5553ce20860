"""`python -m sopguard`."""

from sopguard.cli import main

if __name__ == "__main__":
    main()
