from unconfuse.cli import process

raise SystemExit(process())
