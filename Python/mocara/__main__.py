from mocara.cli import main

main()
