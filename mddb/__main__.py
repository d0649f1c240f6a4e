"""`python -m mddb` is the `mddb` command."""

from mddb.shell.cli import main

raise SystemExit(main())
