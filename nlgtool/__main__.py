from nlgtool.cli import main

main()
