"""`python -m evochain`."""

from evochain.cli import main

if __name__ == "__main__":
    main()
