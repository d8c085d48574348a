from atenbind.cli import main

main(prog_name="atenbind")
