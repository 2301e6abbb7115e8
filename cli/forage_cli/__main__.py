from forage_cli.main import app

app(prog_name="forage")
