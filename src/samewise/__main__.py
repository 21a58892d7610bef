from samewise.apps.cli import main

main()
