"""`python -m hpl_ros` is `hpl`."""

from hpl_ros.cli.main import main

if __name__ == "__main__":
    main()
