from reports.command import app

app(prog_name="python -m reports")
