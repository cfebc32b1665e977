from socium.cli.main import main

main()
