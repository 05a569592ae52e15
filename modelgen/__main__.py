"""`python -m modelgen` is the `modelgen` command."""

from modelgen.cli.main import main

if __name__ == "__main__":
    main()
