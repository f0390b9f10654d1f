from minesafety.cli import main

main()
