#!/usr/bin/env python3
from minesafety.cli import main

if __name__ == "__main__":
    main()
