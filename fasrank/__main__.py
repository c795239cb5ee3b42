"""Make ``python -m fasrank`` the same as the ``fasrank`` command."""

from fasrank.cli.main import main

if __name__ == "__main__":
    main()
