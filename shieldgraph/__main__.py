from shieldgraph.cli import main

main()
